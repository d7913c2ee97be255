// SPDX-License-Identifier: GPL-2.0
import javax.tools.ToolProvider;

/** Usage: Compile SECONDS JAVAC-ARGUMENTS... Its thread "work" runs javac again and again. */
public class Compile {
    public static void main(String[] arguments) throws Exception {
        String[] rest = java.util.Arrays.copyOfRange(arguments, 1, arguments.length);
        Thread thread = new Thread(() -> {
            while (ToolProvider.getSystemJavaCompiler().run(null, null, null, rest) == 0)
                continue;
            System.exit(1);
        }, "work");

        thread.setDaemon(true);
        thread.start();
        System.out.println("ready");
        Thread.sleep(Integer.parseInt(arguments[0]) * 1000L);
    }
}
