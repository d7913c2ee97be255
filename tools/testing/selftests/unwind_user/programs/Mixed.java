// SPDX-License-Identifier: GPL-2.0
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.LongUnaryOperator;

/** Usage: Mixed SECONDS [JNI-LIBRARY]. Its thread "work" makes every kind of call, briefly. */
public class Mixed implements Runnable {
    interface Face { long face(long x); }

    abstract static class Base implements Face { abstract long virtual(long x); }

    static class A extends Base {
        long virtual(long x) { return fromA(x); }
        public long face(long x) { return x + 1; }
    }

    static class B extends Base {
        long virtual(long x) { return fromB(x); }
        public long face(long x) { return x + 2; }
    }

    static class C extends Base {
        long virtual(long x) { return x * 3; }
        public long face(long x) { return x + 3; }
    }

    static final RuntimeException FAILURE = new RuntimeException();
    static final Base[] RECEIVERS = { new A(), new B(), new C() };
    static volatile long sink;
    static volatile Object kept;
    static MethodHandle handle;
    static boolean hasLibrary;

    static native long down(long x);
    /* Slow enough to be sampled. */
    static long up(long x) {
        for (int i = 0; i < 40; i++)
            x = x * 31 + sink / (i + 1);
        return x;
    }

    static long fromA(long x) { return x ^ sink; }
    static long fromB(long x) { return x - sink; }
    static long dispatch(int i) { return RECEIVERS[i % 3].virtual(i); }
    static long implemented(int i) { return ((Face) RECEIVERS[i % 3]).face(i); }
    static long ping(int depth) { return depth == 0 ? sink : pong(depth - 1) + 1; }
    static long pong(int depth) { return pang(depth) + 1; }
    static long pang(int depth) { return ping(depth) + 1; }

    // The tests keep the middle one interpreted, so that adapters move these arguments.
    static long spread(long x) { return slow(x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10); }
    static long slow(long a, int b, long c, int d, long e, int f, long g, int h, long i, int j,
            long k) {
        return gather(a, b, c, d, e, f, g, h, i, j, k) + (a % 64 == 0 ? (long) Math.sin(a) : 0);
    }
    static long gather(long a, int b, long c, int d, long e, int f, long g, int h, long i, int j,
            long k) {
        return a + b + c + d + e + f + g + h + i + j + k;
    }

    static long thrower(int i) { if (i % 8 == 0) throw FAILURE; return i; }
    static long passer(int i) { return thrower(i) + 1; }
    static long slowPasser(int i) { return passer(i) + 1; }
    static long catcher(int i) {
        try {
            return i % 16 < 8 ? passer(i) : slowPasser(i);
        } catch (RuntimeException e) {
            return 0;
        }
    }

    static long target(long x) { return x + sink; }
    static long byHandle(long x) {
        try {
            return (long) handle.invokeExact(x);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static long byLambda(long x) { return apply(y -> y + x, x); }
    static long apply(LongUnaryOperator operator, long x) { return operator.applyAsLong(x); }
    static synchronized long locked(long x) { return x + new Object().hashCode(); }

    static long copy(int i) {
        Object[] from = new Object[64 + i % 64], to = new Object[128];
        System.arraycopy(from, 0, to, 0, from.length);
        kept = to;
        return Integer.toString(i).indexOf("12") + System.nanoTime();
    }

    static long round(int i) {
        return dispatch(i) + implemented(i) + ping(i % 4) + spread(i) + catcher(i) + byHandle(i)
            + byLambda(i) + locked(i) + copy(i) + (hasLibrary ? down(i) : 0);
    }

    public void run() {
        for (int i = 0; ; i = (i + 1) % 1000000)
            sink = round(i);
    }

    public static void main(String[] arguments) throws Exception {
        hasLibrary = arguments.length > 1;
        if (hasLibrary)
            System.load(arguments[1]);
        handle = MethodHandles.lookup().findStatic(Mixed.class, "target",
            MethodType.methodType(long.class, long.class));

        Thread thread = new Thread(new Mixed(), "work");
        thread.setDaemon(true);
        thread.start();
        System.out.println("ready");
        // Each dump stops the thread at a poll.
        for (int i = Integer.parseInt(arguments[0]) * 20; i > 0; i--) {
            Thread.sleep(50);
            thread.getStackTrace();
        }
    }
}
