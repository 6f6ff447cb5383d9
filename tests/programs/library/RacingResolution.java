// Two threads resolve one constant at once, and one of them fails: both must see the same outcome (JVMS 5.4.3).
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

public class RacingResolution {
    public static class Target {}

    public static class User implements Supplier<String> {
        public String get() {
            try {
                return Target.class.getName();
            } catch (LinkageError error) {
                return error.getClass().getName();
            }
        }
    }

    /** Holds the first request for Target until the second has been answered the other way. */
    static class Loader extends ClassLoader {
        static { registerAsParallelCapable(); }

        final CountDownLatch asked = new CountDownLatch(1), overtaken = new CountDownLatch(1);
        final boolean slowSucceeds;

        Loader(boolean slowSucceeds) { this.slowSucceeds = slowSucceeds; }

        @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (!name.startsWith("RacingResolution$")) return super.loadClass(name);
            try (var file = getSystemResourceAsStream(name + ".class")) {
                if (name.endsWith("Target")) {
                    boolean isSlow = asked.getCount() > 0;
                    asked.countDown();
                    if (isSlow) overtaken.await();
                    if (isSlow != slowSucceeds) throw new ClassFormatError();
                }
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException | InterruptedException exception) {
                throw new ClassNotFoundException(name, exception);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (boolean slowSucceeds : new boolean[] {false, true}) {
            Loader loader = new Loader(slowSucceeds);
            Supplier<?> user = (Supplier<?>) loader.loadClass("RacingResolution$User").getConstructor().newInstance();
            Thread slow = new Thread(() -> System.out.println("slow: " + user.get()));
            slow.start();
            loader.asked.await();
            System.out.println("quick: " + user.get());
            loader.overtaken.countDown();
            slow.join();
        }
    }
}
