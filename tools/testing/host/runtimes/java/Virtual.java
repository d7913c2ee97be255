// SPDX-License-Identifier: GPL-2.0
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A virtual thread that yields at varying depths. It compiles with JDK 17, and runs from 21. */
public class Virtual implements Runnable {
    static volatile long sink;

    static void spin() { for (int i = 0; i < 100; i++) sink++; }
    static void descend(int depth) {
        if (depth == 0)
            Thread.yield();
        else
            step(depth - 1);
        spin();
    }
    static void step(int depth) { descend(depth); sink++; }

    public void run() {
        for (int i = 0; ; i++)
            descend(i % 16 == 0 ? 100 : 3);
    }

    public static void main(String[] arguments) throws Exception {
        var executor = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);

        ((ExecutorService) executor).execute(new Virtual());
        System.out.println("ready");
        Thread.sleep(600000);
    }
}
