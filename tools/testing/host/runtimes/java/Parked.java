// SPDX-License-Identifier: GPL-2.0
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Parks its thread "work" under inlined, compiled and interpreted methods, and prints the JVM's own
 * account of that stack. After a line of input, it has the compiled frames deoptimised.
 */
public class Parked {
    static class Kind { int number() { return 1; } }

    static class OtherKind extends Kind { int number() { return 2; } }

    static Kind kind = new Kind();
    static volatile int sink;

    static void größe𝒳(int time) { LockSupport.parkNanos(time * 1000000000L); }
    static void inner(int time) { größe𝒳(time); sink += kind.number(); }
    static void middle(int time) { List.of(time).forEach(Parked::inner); sink += kind.number(); }
    static void outer(int time, int depth) {
        if (depth == 0)
            middle(time);
        else
            outer(time, depth - 1);
        sink += kind.number();
    }

    static void work() {
        // The longer waits come often enough to be compiled, and end at once.
        for (int i = 0; i < 30000; i++) {
            LockSupport.unpark(Thread.currentThread());
            outer(i % 2, 5);
        }
        sink = -1;
        while (true)
            outer(1000, 5);
    }

    static void print(Thread thread) {
        StringBuilder line = new StringBuilder();
        for (StackTraceElement frame : thread.getStackTrace())
            line.append(frame.getClassName() + "." + frame.getMethodName() + " ");
        System.out.println(line);
    }

    public static void main(String[] arguments) throws Exception {
        Thread thread = new Thread(Parked::work, "work");

        thread.setDaemon(true);
        thread.start();
        for (int nrParked = 0; nrParked < 10; Thread.sleep(20))
            nrParked = sink == -1 && thread.getState() == Thread.State.TIMED_WAITING
                ? nrParked + 1 : 0;
        print(thread);
        System.in.read();
        kind = (Kind) Class.forName("Parked$OtherKind").getDeclaredConstructor().newInstance();
        print(thread);
        System.in.read();
    }
}
