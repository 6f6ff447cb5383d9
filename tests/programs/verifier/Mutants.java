// args: 0 1500
// vm-options: -Xmx64m
// Mutates a class file, and links and runs each mutant; prints how far each got. Takes the first seed and a count.
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.LongSupplier;

public class Mutants {
    public static void main(String[] args) throws IOException {
        byte[] original;
        try (InputStream in = Mutants.class.getResourceAsStream("Specimen.class")) {
            original = in.readAllBytes();
        }
        // Most changes go to the methods at the end of the file, since one to the pool seldom reaches the verifier.
        int methodsStart = original.length / 2;
        long first = Long.parseLong(args[0]);
        for (long seed = first; seed < first + Long.parseLong(args[1]); seed++) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            byte[] mutant = original.clone();
            if (random.nextBoolean()) mutant[7] = 49; // A version that is verified by inference.
            int start = random.nextInt(8) == 0 ? 8 : methodsStart;
            for (int left = 1 + random.nextInt(4) / 3; left > 0; left--) {
                int at = random.nextInt(start, mutant.length);
                switch (random.nextInt(3)) {
                    case 0 -> mutant[at] ^= (byte) (1 << random.nextInt(8));
                    case 1 -> mutant[at] += (byte) (random.nextBoolean() ? 1 : -1);
                    default -> mutant[at] = mutant[random.nextInt(start, mutant.length)];
                }
            }
            System.out.println(seed + " " + judge(mutant));
        }
    }

    static String judge(byte[] bytes) {
        var loader = new ClassLoader(null) {
            Class<?> link() throws ClassNotFoundException {
                return Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
            }
        };
        Class<?> linked;
        try {
            linked = loader.link();
        } catch (LinkageError | ClassNotFoundException refusal) {
            // With several faults, which is found first is not specified.
            return "refused";
        }
        if (mayLoop(bytes)) return "accepted";
        try {
            var constructor = linked.getDeclaredConstructor();
            constructor.setAccessible(true);
            return Long.toString(((LongSupplier) constructor.newInstance()).getAsLong());
        } catch (Throwable thrown) {
            return thrown.getClass().getName();
        }
    }

    static boolean mayLoop(byte[] bytes) {
        try {
            for (MethodModel method : ClassFile.of().parse(bytes).methods()) {
                if (method.code().orElse(null) instanceof CodeAttribute code && goesBackward(code)) return true;
            }
            return false;
        } catch (RuntimeException unreadable) {
            return true;
        }
    }

    static boolean goesBackward(CodeAttribute code) {
        int bci = 0;
        for (CodeElement element : code) {
            List<Label> targets = new ArrayList<>();
            List<SwitchCase> cases = List.of();
            if (element instanceof ExceptionCatch row && code.labelToBci(row.handler()) < code.labelToBci(row.tryEnd())) return true;
            if (element instanceof DiscontinuedInstruction) return true;
            if (element instanceof BranchInstruction branch) targets.add(branch.target());
            if (element instanceof TableSwitchInstruction table && targets.add(table.defaultTarget())) cases = table.cases();
            if (element instanceof LookupSwitchInstruction lookup && targets.add(lookup.defaultTarget())) cases = lookup.cases();
            for (SwitchCase each : cases) targets.add(each.target());
            for (Label target : targets) {
                if (code.labelToBci(target) <= bci) return true;
            }
            if (element instanceof Instruction instruction) bci += instruction.sizeInBytes();
        }
        return false;
    }
}

/** Has no loops, and nothing that a class file of version 49 cannot hold. */
class Specimen implements LongSupplier {
    private static int counter;
    private final long wide;
    private Object held;

    public Specimen() {
        this(7L, "text");
    }

    private Specimen(long wide, Object held) {
        this.wide = wide;
        this.held = held;
    }

    @Override
    public long getAsLong() {
        long sum = arithmetic(3, wide, 1.5f, -2.25) + arrays(5) + choice(1) + choice(2) + choice(900);
        Specimen other = new Specimen(sum > 0 ? sum : -sum, counter++ == 0 ? Integer.valueOf(4) : new int[2]);
        return sum * 31 + other.wide + other.inspect() + inspect();
    }

    private static long arithmetic(int i, long l, float f, double d) {
        l += (long) i << 33 ^ l >>> 2;
        d = d * f - (f < i ? l % 5 : -d);
        i = (byte) (i * 100) + (char) -i / (int) f;
        return l++ + (long) d + (l > i && d != f ? i : ~i);
    }

    private static int arrays(int count) {
        long[][] grid = new long[2][count];
        byte[] bytes = {1, -2};
        Object[] objects = new String[count];
        grid[1][bytes[0]] += bytes[1];
        try {
            objects[count - 1] = grid;
        } catch (ArrayStoreException e) {
            count += objects.length;
        }
        return count + (int) grid[1][1];
    }

    private static int choice(int key) {
        switch (key) {
            case 0: return 5;
            case 1: key += 3;
            case 2: return key * 2;
            default: break;
        }
        switch (key) {
            case -70: return 1;
            case 900: return counter;
            default: throw new IllegalStateException();
        }
    }

    private int inspect() {
        if (held instanceof Number) return ((Number) held).intValue();
        CharSequence text = held == null ? new StringBuilder() : (CharSequence) held;
        held = null;
        return text.length();
    }
}
