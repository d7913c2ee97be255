// SPDX-License-Identifier: GPL-2.0
import java.nio.charset.StandardCharsets;

/**
 * Its thread "work" loads, runs and unloads Churn$Gen0000, Churn$Gen0001 and so on, which then get
 * one another's addresses. Class number n is called through via0() to via3(), by n modulo 4.
 * An argument limits their number; the thread then sleeps.
 */
public class Churn extends ClassLoader implements Runnable {
    public static class Gen0000 implements Runnable {
        static volatile long sink;

        static void leaf0000() { for (int i = 0; i < 30; i++) sink++; }
        static void call0000() { leaf0000(); sink++; }
        public void run() { for (int i = 0; i < 40000; i++) call0000(); }
    }

    static int limit = 10000;

    static void via0(Runnable task) { task.run(); }
    static void via1(Runnable task) { task.run(); }
    static void via2(Runnable task) { task.run(); }
    static void via3(Runnable task) { task.run(); }

    static void runClass(String model, int n) throws Exception {
        byte[] bytes = model.replace("0000", Integer.toString(10000 + n).substring(1))
            .getBytes(StandardCharsets.ISO_8859_1);
        Runnable task = (Runnable) new Churn().defineClass(null, bytes, 0, bytes.length)
            .getConstructor().newInstance();

        switch (n % 4) {
            case 0 -> via0(task);
            case 1 -> via1(task);
            case 2 -> via2(task);
            default -> via3(task);
        }
    }

    public void run() {
        try (var file = Churn.class.getResourceAsStream("Churn$Gen0000.class")) {
            String model = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);

            for (int n = 1; n < limit; n++) {
                runClass(model, n);
                System.gc();
            }
            System.out.println("done");
            Thread.sleep(600000);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] arguments) {
        if (arguments.length > 0)
            limit = Integer.parseInt(arguments[0]);
        System.out.println("ready");
        new Thread(new Churn(), "work").start();
    }
}
