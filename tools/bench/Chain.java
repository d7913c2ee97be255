// SPDX-License-Identifier: GPL-2.0
// Usage: Chain WARM-UP-CALLS ROUNDS. Prints the nanoseconds of a loop under 32 methods.
public class Chain {
	static volatile long sink;

	static long f0(int n) { return f1(n) + 1; }
	static long f1(int n) { return f2(n) + 1; }
	static long f2(int n) { return f3(n) + 1; }
	static long f3(int n) { return f4(n) + 1; }
	static long f4(int n) { return f5(n) + 1; }
	static long f5(int n) { return f6(n) + 1; }
	static long f6(int n) { return f7(n) + 1; }
	static long f7(int n) { return f8(n) + 1; }
	static long f8(int n) { return f9(n) + 1; }
	static long f9(int n) { return f10(n) + 1; }
	static long f10(int n) { return f11(n) + 1; }
	static long f11(int n) { return f12(n) + 1; }
	static long f12(int n) { return f13(n) + 1; }
	static long f13(int n) { return f14(n) + 1; }
	static long f14(int n) { return f15(n) + 1; }
	static long f15(int n) { return f16(n) + 1; }
	static long f16(int n) { return f17(n) + 1; }
	static long f17(int n) { return f18(n) + 1; }
	static long f18(int n) { return f19(n) + 1; }
	static long f19(int n) { return f20(n) + 1; }
	static long f20(int n) { return f21(n) + 1; }
	static long f21(int n) { return f22(n) + 1; }
	static long f22(int n) { return f23(n) + 1; }
	static long f23(int n) { return f24(n) + 1; }
	static long f24(int n) { return f25(n) + 1; }
	static long f25(int n) { return f26(n) + 1; }
	static long f26(int n) { return f27(n) + 1; }
	static long f27(int n) { return f28(n) + 1; }
	static long f28(int n) { return f29(n) + 1; }
	static long f29(int n) { return f30(n) + 1; }
	static long f30(int n) { return f31(n) + 1; }

	static long f31(int rounds) {
		long start = System.nanoTime();

		for (int i = 0; i < rounds; i++)
			sink += i;
		return System.nanoTime() - start;
	}

	public static void main(String[] arguments) {
		for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
			f0(20);
		System.out.println(f0(Integer.parseInt(arguments[1])));
	}
}
