// args: 5000
// vm-options: -Xmx16m
// Loads, runs and drops some number of classes, a few of them hot. The resident size goes to standard error.
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

public class ClassChurn {
    public static final class Visitor implements IntUnaryOperator {
        // Together, the classes' statics are far larger than the heap.
        private static final int[] TABLE = new int[4096];

        @Override
        public int applyAsInt(int value) {
            return TABLE[value & 4095] += value;
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static int visit(Class<?> type, int calls) throws ReflectiveOperationException {
        IntUnaryOperator visitor = (IntUnaryOperator) type.getConstructor().newInstance();
        int sum = 0;
        for (int call = 0; call < calls; call++) sum += visitor.applyAsInt(call * 7 + 1);
        return sum;
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        byte[] bytes;
        try (InputStream in = ClassChurn.class.getResourceAsStream("ClassChurn$Visitor.class")) {
            bytes = in.readAllBytes();
        }
        int count = Integer.parseInt(args[0]), sum = 0;
        List<WeakReference<Class<?>>> samples = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Class<?> type = new Loader().define(bytes);
            sum += visit(type, i % 100 == 0 ? 5000 : 3);
            if (i % (count / 10) != 0) continue;
            samples.add(new WeakReference<>(type));
            for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
                if (line.startsWith("VmRSS")) System.err.println(line + " after " + i + " classes");
            }
        }
        System.gc();
        System.out.println("sum " + sum + ", first class unloaded: " + samples.getFirst().refersTo(null));
    }
}
