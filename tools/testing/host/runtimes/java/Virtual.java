// SPDX-License-Identifier: GPL-2.0
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Virtual threads that yield from shallow stacks and deep ones. It compiles with JDK 17. */
public class Virtual implements Runnable {
    static ExecutorService executor;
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
        for (int i = 1; i <= 200; i++)
            descend(i == 200 ? 100 : 3);
        executor.execute(this);
    }

    public static void main(String[] arguments) throws Exception {
        executor = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
            .invoke(null);
        executor.execute(new Virtual());
        System.out.println("ready");
        Thread.sleep(600000);
    }
}
