import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;

/** Makes classes that can be unloaded, and measures the process. */
final class Plugins {
    /** Defined again by each loader. */
    public static final class Plugin implements IntUnaryOperator {
        private static final int[] CALLS = new int[1];

        @Override
        public int applyAsInt(int value) {
            CALLS[0]++;
            return 3 * value + 1;
        }
    }

    private static final class Loader extends ClassLoader {
        Class<?> define() {
            return defineClass(null, BYTES, 0, BYTES.length);
        }
    }

    private static final byte[] BYTES = read();

    private static byte[] read() {
        try (InputStream input = Plugins.class.getResourceAsStream("Plugins$Plugin.class")) {
            return input.readAllBytes();
        } catch (IOException error) {
            throw new AssertionError(error);
        }
    }

    static IntUnaryOperator load() throws ReflectiveOperationException {
        return (IntUnaryOperator) new Loader().define().getConstructor().newInstance();
    }

    /** Prints the resident memory in kilobytes, for the harness. */
    static void printMemory() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmRSS:")) System.out.println(line);
        }
    }
}
