import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Random;
import java.util.function.Consumer;

/** Bytecode that javac never writes, aimed at operands that the interpreter leaves out of their slots. */
public class OperandFolding {
    static final ClassDesc SELF = ClassDesc.of("OperandFolding");
    static final MethodTypeDesc RUN = MethodTypeDesc.of(CD_void, CD_Object, CD_Object, CD_Object);
    static long digest;

    public static void see(Object value) {
        digest = digest * 31 + String.valueOf(value).hashCode();
    }

    public static Object make(int number) {
        if (number % 64 == 0) {
            System.gc();
        }
        return "made " + number;
    }

    static void make(CodeBuilder code, int number) {
        code.loadConstant(number).invokestatic(SELF, "make", MethodTypeDesc.of(CD_Object, CD_int));
    }

    static void see(CodeBuilder code) {
        code.invokestatic(SELF, "see", MethodTypeDesc.of(CD_void, CD_Object));
    }

    /** Shuffles locals, constants and fresh objects on a stack that grows past the depth to which operands fold. */
    static void shuffle(CodeBuilder code, Random random) {
        int depth = 0;
        for (int step = 0; step < 80; step++) {
            switch (random.nextInt(depth < 4 ? 4 : 14)) {
                case 0, 1 -> { code.aload(random.nextInt(3)); depth++; }
                case 2 -> { code.aconst_null(); depth++; }
                case 3 -> { make(code, random.nextInt(1000)); depth++; }
                case 4, 5 -> { code.astore(random.nextInt(3)); depth--; }
                case 6 -> { code.dup(); depth++; }
                case 7 -> { code.dup_x1(); depth++; }
                case 8 -> { code.dup_x2(); depth++; }
                case 9 -> { code.dup2(); depth += 2; }
                case 10 -> { code.dup2_x1(); depth += 2; }
                case 11 -> { code.dup2_x2(); depth += 2; }
                case 12 -> code.swap();
                default -> { see(code); code.pop2(); depth -= 3; }
            }
        }
        while (depth-- > 0) {
            see(code);
        }
        code.return_();
    }

    /** A block that only a backward jump reaches, with an operand on the stack. */
    static void backwardsOnly(CodeBuilder code) {
        Label early = code.newLabel(), late = code.newLabel();
        code.goto_(late).labelBinding(early);
        see(code);
        code.return_().labelBinding(late).aload(1).goto_(early);
    }

    /** A branch over more words than a short jump can span. */
    static void farBranch(CodeBuilder code) {
        Label end = code.newLabel();
        code.aload(0).ifnonnull(end);
        make(code, 1);
        make(code, 2);
        for (int i = 0; i < 12_000; i++) {
            code.swap();
        }
        code.pop2().labelBinding(end).aload(2);
        see(code);
        code.return_();
    }

    /** A collection inside a subroutine, while a local is a reference for one caller and an int for the other. */
    static void subroutine(CodeBuilder code) {
        Label body = code.newLabel();
        make(code, 1);
        code.astore(3).with(JsrInstruction.of(body)).aload(3);
        see(code);
        code.loadConstant(12345).istore(3).with(JsrInstruction.of(body)).return_();
        code.labelBinding(body).astore(4);
        make(code, 0);
        code.pop().with(RetInstruction.of(4));
    }

    static void run(String label, Consumer<CodeBuilder> body) throws Exception {
        byte[] bytes = ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS).build(ClassDesc.of("Generated"), type -> type
                .withVersion(49, 0)
                .withFlags(ClassFile.ACC_PUBLIC)
                .withMethodBody("run", RUN, ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC, body));
        var loader = new ClassLoader(OperandFolding.class.getClassLoader()) {
            final Class<?> generated = defineClass("Generated", bytes, 0, bytes.length);
        };
        loader.generated.getMethod("run", Object.class, Object.class, Object.class)
                .invoke(null, make(1), make(2), make(3));
        System.out.println(label + " " + digest);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 100; round++) {
            run("shuffle", code -> shuffle(code, random));
        }
        run("backwards only", OperandFolding::backwardsOnly);
        run("far branch", OperandFolding::farBranch);
        run("subroutine", OperandFolding::subroutine);
    }
}
