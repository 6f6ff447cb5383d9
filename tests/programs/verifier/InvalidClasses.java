// A class file for each rule of format checking, verification and linking, with valid neighbours of some.
// Prints the class of the error that each one gives. With an argument, prints the messages too.
import java.io.ByteArrayOutputStream;
import java.lang.classfile.Opcode;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

public class InvalidClasses {
    static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, FINAL = 0x10, SYNCHRONIZED = 0x20;
    static final int VOLATILE = 0x40, NATIVE = 0x100, ABSTRACT = 0x400, INTERFACE = 0x200 | ABSTRACT;
    static final String OBJECT = "java/lang/Object", STRING = "java/lang/String";
    static final String SUPER = "invokespecial M=java/lang/Object,<init>,()V";
    static final String BOOTSTRAP = "#1 H=6,M=T,b,()V #0";
    static boolean verbose;

    public static void main(String[] args) {
        verbose = args.length > 0;
        header();
        constants();
        members();
        attributes();
        staticConstraints();
        types();
        construction();
        stackMaps();
        subroutines();
        linking();
    }

    static void header() {
        check("empty class", type());
        for (int version : new int[] {44, 45, 70}) check("version " + version, type().version(version));
        for (int minor : new int[] {1, 0xFFFF}) check("minor version " + minor, type().version(minor << 16 | 69));
        check("preview of an old release", type().version(0xFFFF << 16 | 65));
        for (int flags : new int[] {FINAL | ABSTRACT, 0x200, INTERFACE | FINAL, INTERFACE | 0x20, 0x2000, 0x8000}) {
            for (int version : new int[] {48, 69}) check("class flags " + flags, type().flags(flags).version(version));
        }
        check("array as superclass", type().extend("[I"));
        check("no superclass", type().extend(null));
        check("interface with a superclass", type().flags(INTERFACE).extend("java/lang/Number"));
        check("duplicate interface", type().implement("java/io/Serializable").implement("java/io/Serializable"));
        check("array as interface", type().implement("[I"));
    }

    static void constants() {
        String[] entries = {
            "C=a/b", "C=a.b", "C=a//b", "C=/a", "C=a/", "C=", "C=[V", "C=[La", "C=[La.b;", "C=La;",
            "C=" + "[".repeat(255) + "I", "C=" + "[".repeat(256) + "I", "U=\0", "U=\u0080", "U=\u00c1\u0081",
            "U=\u00f0\u009f\u0098\u0080", "F=T,f,()V", "F=T,f,V", "F=T,a;b,I", "F=T,<f>,I", "M=T,m,I", "M=T,m,(V)V",
            "M=T,m,()", "M=T,<m>,()V", "M=T,<init>,()I", "M=T,<clinit>,()V", "I=T,m,I", "T=I", "H=0,F=T,f,I",
            "H=1,M=T,m,()V", "H=5,F=T,f,I", "H=5,I=T,m,()V", "H=5,M=T,<init>,()V", "H=6,I=T,m,()V", "H=8,M=T,m,()V",
            "H=9,M=T,m,()V", "H=10,M=T,m,()V", "D=0,d,I", "D=1,d,I", "D=0,d,()V", "Y=0,y,I", "Y=1,y,()V",
            "R=2,0,0", "R=7,0,0", "R=7,9,9", "R=8,0,0", "R=12,0,0,0,0", "R=9,0,1,0,1", "R=19,0,1",
        };
        for (String entry : entries) {
            String title = entry.substring(0, Math.min(entry.length(), 24)).replaceAll("[^ -~]", "?");
            check("constant " + title, type().attribute("BootstrapMethods", BOOTSTRAP).attribute("Unknown", entry));
        }
        check("method type in version 50", type().version(50).attribute("Unknown", "T=()V"));
        check("interface handle in version 51", type().version(51).attribute("Unknown", "H=6,I=T,m,()V"));
        check("dynamic constant in version 54",
                type().version(54).attribute("BootstrapMethods", BOOTSTRAP).attribute("Unknown", "D=0,d,I"));
        check("call site without bootstrap methods", type().attribute("Unknown", "Y=0,y,()V"));
    }

    static void members() {
        for (int owner : new int[] {PUBLIC | ABSTRACT, INTERFACE}) {
            int constant = PUBLIC | STATIC | FINAL;
            for (int flags : new int[] {0, PUBLIC | PRIVATE, FINAL | VOLATILE, constant, constant | 0x80}) {
                check("field flags " + flags + " in " + owner, type().flags(owner).field(flags, "f", "I"));
            }
            for (int version : new int[] {51, 60, 69}) {
                for (int flags : new int[] {0, PRIVATE, PROTECTED, FINAL, STATIC, SYNCHRONIZED, NATIVE, 0x800}) {
                    String title = "method flags " + flags + " in " + owner;
                    check(title, type().version(version).flags(owner).method(PUBLIC | flags, "n", "()V", "return"));
                    check("abstract " + title,
                            type().version(version).flags(owner).method(ABSTRACT | Math.max(flags, 1), "n", "()V", null));
                }
            }
            for (int flags : new int[] {PUBLIC, STATIC, FINAL, SYNCHRONIZED, 0x40}) {
                check("constructor flags " + flags + " in " + owner,
                        type().flags(owner).method(flags, "<init>", "()V", "aload_0 " + SUPER + " return"));
            }
        }
        check("field name", type().field(0, "a/b", "I"));
        check("field descriptor", type().field(0, "f", "II"));
        check("duplicate field", type().field(0, "f", "I").field(STATIC, "f", "I"));
        check("fields of one name", type().field(0, "f", "I").field(0, "f", "J"));
        check("method name", type().method(NATIVE, "a<b", "()V", null));
        check("method descriptor", type().method(NATIVE, "n", "(L;)V", null));
        check("duplicate method", type().method(NATIVE, "n", "()V", null).method(NATIVE, "n", "()V", null));
        for (int flags : new int[] {NATIVE, NATIVE | STATIC}) {
            check("255 parameter words, flags " + flags, type().method(flags, "n", "(I" + "J".repeat(127) + ")V", null));
        }
        check("constructor with a result", type().method(0, "<init>", "()I", "iconst_0 ireturn"));
        for (int version : new int[] {50, 51}) {
            check("initializer not static", type().version(version).method(0, "<clinit>", "()V", "return"));
            check("initializer with a parameter", type().version(version).method(STATIC, "<clinit>", "(I)V", "return"));
        }
        check("no code", type().method(0, "n", "()V", null));
        check("empty code", type().method(0, "n", "()V", ""));
        check("too few locals", type().method(0, "n", "(JJ)V", "return"));
    }

    static void attributes() {
        String[] ofClass = {
            "SourceFile U=a", "SourceFile C=a", "SourceFile U=a 0", "Signature C=a", "Synthetic 0", "Deprecated 0",
            "NestHost U=a", "NestMembers #2 C=a", "NestMembers #1 U=a", "PermittedSubclasses #1 U=a",
            "EnclosingMethod C=a #0", "EnclosingMethod #0 #0", "EnclosingMethod C=a U=b", "InnerClasses #1 C=a #0 #0 #0",
            "InnerClasses #1 U=a #0 #0 #0", "InnerClasses #1 C=a C=a #0 #0", "InnerClasses #1 C=a C=[I #0 #0",
            "InnerClasses #1 C=a #0 C=a #0", "InnerClasses #1 C=a #0 #0 #1040", "InnerClasses #2 C=a #0 #0 #0 C=a #0 #0 #0",
            "BootstrapMethods #1 C=a #0", "BootstrapMethods #1 H=6,M=T,b,()V #1 U=a", "Record #1 U=a U=I #0",
            "Record #1 U=a. U=I #0", "Record #1 U=a U=V #0", "Record #1 U=a U=I #1 U=Signature #0 #2 C=a",
            "RuntimeVisibleAnnotations 7",
        };
        for (String text : ofClass) {
            String[] parts = text.split(" ", 2);
            for (int version : new int[] {48, 69}) check(text, type().version(version).attribute(parts[0], parts[1]));
            check("twice " + text, type().attribute(parts[0], parts[1]).attribute(parts[0], parts[1]));
        }
        check("nest host and members", type().attribute("NestHost", "C=a").attribute("NestMembers", "#0"));
        check("final and sealed", type().flags(FINAL).attribute("PermittedSubclasses", "#1 C=a"));
        for (String value : new String[] {"S=a", "N=1", "U=a", "#0", "N=1 0"}) {
            for (String descriptor : new String[] {"I", "J", "Ljava/lang/String;", "Ljava/lang/Object;"}) {
                check(descriptor + " constant " + value, type().field(STATIC, "f", descriptor, "ConstantValue " + value));
            }
        }
        check("constant of an instance field", type().field(0, "f", "I", "ConstantValue S=a"));
        for (String text : new String[] {"Exceptions #1 U=a", "Exceptions #2 C=a", "MethodParameters 1", "Signature #0"}) {
            check(text, type().method(NATIVE, "n", "()V", null, text));
        }
        String[] ofCode = {
            "LineNumberTable #1 #5 #1", "LineNumberTable #2 #0 #1", "LocalVariableTable #1 #0 #4 U=a U=I #3",
            "LocalVariableTable #1 #0 #5 U=a U=I #0", "LocalVariableTable #1 #1 #1 U=a U=I #0",
            "LocalVariableTable #1 #0 #4 U=a U=J #3", "LocalVariableTable #1 #0 #4 U=a; U=I #0",
            "LocalVariableTable #1 #0 #4 U=a U=V #0", "LocalVariableTable #2 #0 #4 U=a U=I #0 #0 #4 U=a U=I #0",
            "LocalVariableTable #1 #0 #4 U=a U=I #0 & LocalVariableTypeTable #1 #0 #4 U=b U=I #0",
            "StackMapTable #0 & StackMapTable #0",
        };
        for (String text : ofCode) check(text, type().method(STATIC, "n", "()V", "bipush 1 pop return & " + text));
    }

    static void staticConstraints() {
        code("", "203 return", "return 203", "sipush 0", "wide nop return", "nop", "goto #-1", "goto #3",
                "goto #4 {|} bipush 0 return", "iconst_0 istore 4 return", "lconst_0 lstore_3 return", "return {|} iload 9",
                "iconst_0 wide istore #3 return", "iconst_0 newarray 3 return", "ldc_w U=a return", "ldc_w #0 return",
                "ldc2_w N=1 return", "ldc_w J=1 return", "ldc2_w J=1 return", "ldc_w C=T return", "new C=[I return",
                "new S=a return", "iconst_0 anewarray C=" + "[".repeat(255) + "I return",
                "iconst_0 multianewarray C=[I 0 return", "iconst_0 dup multianewarray C=[I 2 return",
                "aconst_null checkcast S=a return", "aconst_null instanceof #0 return", "getstatic M=T,m,()V return",
                "invokestatic F=T,f,I return", "invokestatic M=T,<init>,()V return", "invokestatic I=T,<clinit>,()V return",
                "invokestatic I=java/util/List,of,()Ljava/util/List; return", "aconst_null invokevirtual I=T,n,()V return",
                "aconst_null invokeinterface M=T,n,()V 1 0 return", "aconst_null invokeinterface I=T,n,()V 2 0 return",
                "aconst_null invokeinterface I=T,n,()V 1 1 return", "invokedynamic M=T,n,()V 0 0 return",
                "iconst_0 tableswitch 0 0 #0 #15 #0 #1 #0 #0 {|} return",
                "iconst_0 lookupswitch 0 0 #0 #27 #0 #2 #0 #2 #0 #27 #0 #1 #0 #27 {|} return",
                "iconst_0 lookupswitch 0 0 #0 #27 #0 #2 #0 #1 #0 #27 #0 #2 #0 #27 {|} return",
                "iconst_0 lookupswitch 0 1 #0 #11 #0 #0 {|} return", "iconst_0 lookupswitch 0 0 #0 #11 #-1 #-1 {|} return");
        for (String row : new String[] {"#0 #2 #3 #0", "#2 #2 #3 #0", "#0 #9 #3 #0", "#0 #2 #9 #0", "#1 #2 #3 #0",
                "#0 #1 #3 #0", "#0 #2 #1 #0", "#0 #2 #3 U=a", "#0 #2 #3 C=java/lang/String", "#0 #2 #3 C=Missing"}) {
            code("", "bipush 1 return {|java/lang/Object} return & catch " + row);
        }
        check("invokedynamic with nonzero bytes",
                type().attribute("BootstrapMethods", BOOTSTRAP).method(STATIC, "n", "()V", "invokedynamic Y=0,y,()V 0 1 return"));
    }

    static void types() {
        code("", "pop return", "lconst_0 lconst_0 lconst_0 iconst_0 return", "lconst_0 lconst_0 lconst_0 dup2 return",
                "iload_0 return", "iinc 0 1 return", "fconst_0 istore_0 return", "iconst_0 astore_0 return",
                "iconst_0 istore_0 aload_0 return", "lconst_0 lstore_0 iload_1 return",
                "lconst_0 lstore_0 iconst_0 istore_1 lload_0 return", "lconst_0 lstore_0 dload_0 return",
                "iconst_0 fconst_0 iadd return", "iconst_0 iconst_0 lneg return", "lconst_0 lconst_0 lshl return",
                "lconst_0 iconst_0 lshl return", "fconst_0 i2b return", "dconst_0 l2i return", "lconst_0 dconst_0 lcmp return",
                "aconst_null ifeq #3 {|} return", "iconst_0 ifnull #3 {|} return", "iconst_0 dup if_acmpeq #3 {|} return",
                "iconst_0 monitorenter return", "iconst_0 checkcast C=T return", "iconst_0 instanceof C=T return",
                "ldc_w S=a athrow", "ldc_w S=a arraylength return", "fconst_0 newarray 10 return", "iconst_0 ireturn",
                "lconst_0 putstatic F=T,f,I return", "ldc_w S=a getfield F=T,f,I return",
                "iconst_0 invokestatic M=T,n,(F)V return", "invokestatic M=T,n,(I)V return",
                "ldc_w S=a invokevirtual M=java/lang/Number,intValue,()I return",
                "ldc_w S=a invokeinterface I=java/lang/Runnable,run,()V 1 0 return",
                "ldc_w S=a invokestatic M=T,n,(LMissing;)V return");
        for (String stack : new String[] {"lconst_0", "iconst_0 lconst_0", "lconst_0 iconst_0", "lconst_0 lconst_0"}) {
            for (String shuffle : "pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap".split(" ")) {
                code("", stack + " " + shuffle + " return");
            }
        }
        for (String array : new String[] {"[Z", "[C", "[J", "[[I", "Ljava/lang/Object;"}) {
            code(array, "aload_0 iconst_0 baload return", "aload_0 iconst_0 aaload iconst_0 iaload return",
                    "aload_0 iconst_0 lconst_0 lastore return", "aload_0 iconst_0 iconst_0 aastore return");
        }
        String[] references = {"Ljava/lang/Object;", "Ljava/lang/Integer;", "Ljava/lang/Number;", "Ljava/lang/Runnable;",
            "Ljava/lang/Cloneable;", "[I", "[B", "[[I", "[Ljava/lang/Object;", "[Ljava/lang/Integer;", "[Ljava/lang/Runnable;"};
        for (String from : references) {
            for (String to : references) {
                check(from + " as " + to, type().method(STATIC, "n", "(" + from + ")" + to, "aload_0 areturn"));
            }
        }
        for (String body : new String[] {"return", "iconst_0 ireturn", "aconst_null areturn", "fconst_0 ireturn"}) {
            check("boolean method: " + body, type().method(STATIC, "n", "()Z", body));
        }
        String clone = " invokevirtual M=java/lang/Object,clone,()Ljava/lang/Object; return";
        for (String receiver : new String[] {"LT;", "[I", "Ljava/lang/String;"}) code(receiver, "aload_0" + clone);
        for (String receiver : new String[] {"LT;", "Ljava/util/ArrayList;"}) {
            check("protected field of " + receiver, type().extend("java/util/AbstractList").method(
                    STATIC, "n", "(" + receiver + ")I", "aload_0 getfield F=java/util/AbstractList,modCount,I ireturn"));
        }
        check("protected constructor", type().extend("java/lang/ClassLoader").method(
                STATIC, "n", "()V", "new C=java/lang/ClassLoader invokespecial M=java/lang/ClassLoader,<init>,()V return"));
        code("LT;", "aload_0 invokespecial M=java/lang/String,length,()I return",
                "aload_0 invokespecial I=java/util/List,size,()I return",
                "ldc_w S=a invokespecial M=java/lang/Object,hashCode,()I return");
    }

    static void construction() {
        String create = "new C=java/lang/Object ";
        code("", create + "dup " + SUPER + " checkcast C=T return", create + "checkcast C=T return", create + "athrow",
                create + "invokevirtual M=java/lang/Object,hashCode,()I return", create + "dup " + SUPER + " " + SUPER + " return",
                create + "invokespecial M=T,<init>,()V return", "aconst_null " + SUPER + " return",
                create + "dup astore_0 " + SUPER + " aload_0 invokevirtual M=java/lang/Object,hashCode,()I return",
                create + "putstatic F=T,f,Ljava/lang/Object; return", create + "ifnull #3 {|} return");
        String[] constructors = {
            "return", "aconst_null astore_0 return", "aconst_null athrow", "aload_0 invokespecial M=T,<init>,(I)V return",
            "aload_0 invokespecial M=java/lang/String,<init>,()V return", "aload_0 getfield F=T,f,I aconst_null athrow",
            "aload_0 iconst_0 putfield F=T,f,I aload_0 " + SUPER + " return",
            "aload_0 iconst_0 putfield F=T,inherited,I aload_0 " + SUPER + " return",
            "iconst_0 ifeq #7 aload_0 " + SUPER + " {|} return",
            "aload_0 " + SUPER + " return {this|java/lang/Throwable} aload_0 " + SUPER + " return & catch #0 #4 #5 #0",
            "aload_0 " + SUPER + " return {|java/lang/Throwable} return & catch #1 #4 #5 #0",
        };
        for (String body : constructors) {
            for (int version : new int[] {49, 69}) {
                check("constructor: " + body, type().version(version).field(0, "f", "I").method(0, "<init>", "()V", body));
            }
        }
    }

    static void stackMaps() {
        code("I", "iload_0 ifeq #3 return", "return return", "iload_0 ifeq #3 {int|} return", "iload_0 ifeq #3 {float|} return",
                "iload_0 ifeq #3 {top|} iload_0 return", "iload_0 ifeq #4 iconst_0 {int|int} return",
                "iload_0 dup ifeq #5 pop fconst_0 {int|top} return", "iload_0 nop {int|top} pop return",
                "iload_0 ifeq #5 fconst_0 fstore_0 {int|} iload_0 return", "{int|} fconst_0 fstore_0 goto #-2",
                "return {int,int,int,long|} return", "return {|long,long,long,int} return",
                "fconst_0 fstore_0 return {int|java/lang/Throwable} iload_0 return & catch #0 #2 #3 #0",
                "fconst_0 fstore_0 return {int|java/lang/Throwable} iload_0 return & catch #0 #3 #3 #0",
                "nop return {|java/lang/Error} return & catch #0 #1 #2 #0", "nop return return & catch #0 #1 #2 #0");
        code("Ljava/lang/Integer;Ljava/lang/Long;I",
                "aload_0 iload_2 ifeq #5 pop aload_1 {|java/lang/Number} invokevirtual M=java/lang/Number,intValue,()I return",
                "aload_0 iload_2 ifeq #5 pop aload_1 {|java/lang/Long} invokevirtual M=java/lang/Long,intValue,()I return");
        code("[Ljava/lang/Integer;[II", "aload_0 iload_2 ifeq #5 pop aload_1 {|java/lang/Object} arraylength return");
        for (String table : new String[] {"#1 2", "#1 1", "#1 9", "#1 128", "#1 250 #2", "#1 66 9", "#1 66 7 U=a",
                "#1 66 8 #0", "#1 2 0", "#2 2", "#1 252 #2 1"}) {
            check("stack map " + table, type().method(STATIC, "n", "()V", "bipush 1 return & StackMapTable " + table));
        }
        for (String body : new String[] {"goto #3 return", "goto #3 {int|} return", "jsr #4 return astore_1 ret 1", "pop"}) {
            check("falling back on inference: " + body, type().version(50).method(STATIC, "n", "()V", body));
        }
    }

    static void subroutines() {
        code("I", "jsr #4 return astore_1 ret 1", "jsr #4 return ret 0", "jsr #4 return astore_1 aload_1 return",
                "jsr #4 return astore_1 jsr #-1 ret 1", "jsr #5 ret 1 astore_1 ret 1", "goto #6 astore_1 ret 1 jsr #-3",
                "jsr #4 return astore_1 iload_0 ifeq #5 ret 1 ret 1", "jsr #4 return pop return",
                "jsr #10 fconst_0 fstore_0 jsr #5 fload_0 return astore_1 ret 1",
                "jsr #5 iload_0 return astore_1 fconst_0 fstore_0 ret 1",
                "jsr #5 iload_0 return astore_1 jsr #5 ret 1 astore_2 fconst_0 fstore_0 ret 2",
                "jsr #5 iload_0 return astore_1 jsr #4 return astore_2 ret 1",
                "new C=java/lang/Object astore_2 jsr #8 aload_2 " + SUPER + " return astore_1 ret 1");
    }

    static void linking() {
        String call = "invokestatic M=U,n,()V return";
        check("final superclass", type().extend(STRING));
        check("interface as superclass", type().extend("java/lang/Runnable"));
        check("class as interface", type().implement("java/lang/Number"));
        check("missing superclass", type().extend("Missing"));
        check("circular superclass", type().extend("U"), new Type("U").extend("T"));
        check("inaccessible superclass", type().extend("p/U"), new Type("p/U").flags(0));
        check("unexported superclass", type().extend("sun/nio/ch/SelectorProviderImpl"));
        check("final method overridden", type().method(PUBLIC | NATIVE, "notify", "()V", null));
        for (String permitted : new String[] {"T", "V"}) {
            check("sealed for " + permitted, type().extend("U"), new Type("U").attribute("PermittedSubclasses", "#1 C=" + permitted));
            check("nest of " + permitted, running(call).attribute("NestHost", "C=U"),
                    new Type("U").attribute("NestMembers", "#1 C=" + permitted).method(PRIVATE | STATIC, "n", "()V", "return"));
        }
        for (int flags : new int[] {0, PROTECTED, PUBLIC}) {
            check("method of another package, flags " + flags, running("invokestatic M=p/U,n,()V return"),
                    new Type("p/U").method(flags | STATIC, "n", "()V", "return"));
        }
        check("missing class", running(call));
        check("missing method", running(call), new Type("U"));
        check("instance method as static", running(call), new Type("U").method(PUBLIC, "n", "()V", "return"));
        check("interface method as class method", running(call),
                new Type("U").flags(INTERFACE).method(PUBLIC | STATIC, "n", "()V", "return"));
        check("unbound native", running(call), new Type("U").method(STATIC | NATIVE, "n", "()V", null));
        check("missing field", running("getstatic F=T,f,I return"));
        check("instance field as static", running("getstatic F=T,f,I return").field(0, "f", "I"));
        check("final field set late", running("iconst_0 putstatic F=T,f,I return").field(STATIC | FINAL, "f", "I"));
        check("abstract class created", running("new C=java/lang/Number return"));
        check("receiver lacks the interface", running("ldc_w S=a invokeinterface I=java/lang/Runnable,run,()V 1 0 return"));
        check("abstract method called", running("new C=T dup invokespecial M=T,<init>,()V invokevirtual M=T,run,()V return")
                .implement("java/lang/Runnable").method(0, "<init>", "()V", "aload_0 " + SUPER + " return"));
        check("unverifiable superclass", type().extend("U"), new Type("U").method(0, "n", "()V", "pop return"));
    }

    static Type type() {
        return new Type("T");
    }

    /** A class whose method {@code main} is run once it has been linked. */
    static Type running(String body) {
        return type().method(PUBLIC | STATIC, "main", "()V", body);
    }

    /** Checks each body of a static method by inference and by type checking. */
    static void code(String parameters, String... bodies) {
        for (String body : bodies) {
            for (int version : new int[] {49, 69}) {
                String title = "(" + parameters + ") " + body.replace("[".repeat(255), "[...");
                check(title, type().version(version).method(STATIC, "n", "(" + parameters + ")V", body));
            }
        }
    }

    static void check(String title, Type... types) {
        ClassLoader loader = new ClassLoader(null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                for (Type type : types) {
                    if (!type.name.equals(name.replace('.', '/'))) continue;
                    byte[] bytes = type.toBytes();
                    return defineClass(name, bytes, 0, bytes.length);
                }
                throw new ClassNotFoundException(name);
            }
        };
        Throwable thrown = null;
        try {
            Class<?> linked = Class.forName("T", true, loader);
            if (types[0].hasMain) {
                Method main = linked.getMethod("main");
                main.invoke(null);
            }
        } catch (InvocationTargetException wrapped) {
            thrown = wrapped.getCause();
        } catch (LinkageError | ReflectiveOperationException error) {
            thrown = error;
        }
        String verdict = thrown == null ? "accepted" : thrown.getClass().getSimpleName();
        if (verbose && thrown != null) verdict += ": " + String.valueOf(thrown.getMessage()).lines().findFirst().orElse("");
        System.out.println(title + " @" + (types[0].version & 0xFFFF) + ": " + verdict);
    }

    /**
     * Writes class files, valid or not. Contents are words: an opcode's name, a byte, {@code #} and two bytes' worth, or
     * the index of a {@linkplain #constant constant}. In code, <code>{locals|stack}</code> declares a frame, and
     * {@code &} starts an attribute or, with {@code catch}, a row of the exception table.
     */
    static final class Type {
        private static final List<String> FRAME_TYPES = List.of("top", "int", "float", "double", "long", "null", "this");

        private final Map<String, Integer> indices = new HashMap<>();
        private final Table pool = new Table(), interfaces = new Table(), fields = new Table();
        private final Table methods = new Table(), attributes = new Table();
        private final String name;
        private String superclass = OBJECT;
        private int version = 69, flags = PUBLIC;
        private boolean hasMain;

        Type(String name) {
            this.name = name;
            pool.count = 1;
        }

        /** The minor version goes in the upper half. */
        Type version(int version) {
            this.version = version;
            return this;
        }

        Type flags(int flags) {
            this.flags = flags;
            return this;
        }

        Type extend(String superclass) {
            this.superclass = superclass;
            return this;
        }

        Type implement(String name) {
            interfaces.row().two(constant("C=" + name));
            return this;
        }

        Type attribute(String name, String contents) {
            attribute(attributes, name, assemble(contents, null));
            return this;
        }

        Type field(int flags, String name, String descriptor, String... attributes) {
            member(fields, flags, name, descriptor, attributes(attributes));
            return this;
        }

        /** The code has four locals and six words of stack. */
        Type method(int flags, String name, String descriptor, String body, String... others) {
            hasMain |= name.equals("main");
            Table attributes = attributes(others);
            if (body != null) {
                String[] parts = body.split(" & ");
                Table frames = new Table(), handlers = new Table();
                List<String> rest = new ArrayList<>();
                for (int i = 1; i < parts.length; i++) {
                    if (parts[i].startsWith("catch ")) handlers.row().add(assemble(parts[i].substring(6), null));
                    else rest.add(parts[i]);
                }
                Bytes code = assemble(parts[0], frames);
                Table ofCode = attributes(rest.toArray(new String[0]));
                if (frames.count > 0) attribute(ofCode, "StackMapTable", new Bytes().add(frames));
                attribute(attributes, "Code", new Bytes().two(6).two(4).four(code.size()).add(code).add(handlers).add(ofCode));
            }
            member(methods, flags, name, descriptor, attributes);
            return this;
        }

        private void member(Table table, int flags, String name, String descriptor, Table attributes) {
            table.row().two(flags).two(constant("U=" + name)).two(constant("U=" + descriptor)).add(attributes);
        }

        private Table attributes(String[] texts) {
            Table table = new Table();
            for (String text : texts) attribute(table, text.split(" ", 2)[0], assemble(text.split(" ", 2)[1], null));
            return table;
        }

        private void attribute(Table table, String name, Bytes contents) {
            table.row().two(constant("U=" + name)).four(contents.size()).add(contents);
        }

        private Bytes assemble(String text, Table frames) {
            Bytes bytes = new Bytes();
            int lastFrame = -1;
            for (String word : text.isEmpty() ? new String[0] : text.split(" ")) {
                if (word.startsWith("{")) {
                    frames.row().one(255).two(bytes.size() - lastFrame - 1);
                    for (String types : word.substring(1, word.length() - 1).split("\\|", -1)) frames.bytes.add(frame(types));
                    lastFrame = bytes.size();
                } else if (word.startsWith("#")) bytes.two(Integer.parseInt(word.substring(1)));
                else if (word.indexOf('=') == 1) bytes.two(constant(word));
                else if (Character.isDigit(word.charAt(0))) bytes.one(Integer.parseInt(word));
                else bytes.one(word.equals("wide") ? 0xC4 : Opcode.valueOf(word.toUpperCase(Locale.ROOT)).bytecode());
            }
            return bytes;
        }

        private Table frame(String types) {
            Table table = new Table();
            for (String type : types.isEmpty() ? new String[0] : types.split(",")) {
                if (FRAME_TYPES.contains(type)) table.row().one(FRAME_TYPES.indexOf(type));
                else table.row().one(7).two(constant("C=" + type));
            }
            return table;
        }

        /**
         * A letter, {@code =} and operands: Utf8, iNteger, J for long, Class, String, Field, Method, Interface method,
         * A for name and type, Handle, method Type, Dynamic constant, dYnamic call site, or Raw bytes.
         */
        private int constant(String word) {
            if (indices.containsKey(word)) return indices.get(word);
            char kind = word.charAt(0);
            String text = word.substring(2);
            String[] parts = text.split(",", 2);
            Bytes entry = new Bytes();
            switch (kind) {
                case 'U' -> entry.one(1).two(text.length()).writeBytes(text.getBytes(StandardCharsets.ISO_8859_1));
                case 'N' -> entry.one(3).four(Integer.parseInt(text));
                case 'J' -> entry.one(5).four(0).four(Integer.parseInt(text));
                case 'C', 'S', 'T' -> entry.one(kind == 'C' ? 7 : kind == 'S' ? 8 : 16).two(constant("U=" + text));
                case 'F', 'M', 'I' -> entry.one(9 + "FMI".indexOf(kind)).two(constant("C=" + parts[0])).two(constant("A=" + parts[1]));
                case 'A' -> entry.one(12).two(constant("U=" + parts[0])).two(constant("U=" + parts[1]));
                case 'H' -> entry.one(15).one(Integer.parseInt(parts[0])).two(constant(parts[1]));
                case 'D', 'Y' -> entry.one(kind == 'D' ? 17 : 18).two(Integer.parseInt(parts[0])).two(constant("A=" + parts[1]));
                default -> entry.add(assemble(text.replace(',', ' '), null));
            }
            indices.put(word, pool.count);
            pool.row().add(entry);
            if (kind == 'J') pool.row();
            return indices.get(word);
        }

        byte[] toBytes() {
            Bytes tail = new Bytes().two(flags).two(constant("C=" + name)).two(superclass == null ? 0 : constant("C=" + superclass));
            tail.add(interfaces).add(fields).add(methods).add(attributes);
            return new Bytes().four(0xCAFEBABE).four(version).add(pool).add(tail).toByteArray();
        }
    }

    static final class Table {
        final Bytes bytes = new Bytes();
        int count;

        Bytes row() {
            count++;
            return bytes;
        }
    }

    static final class Bytes extends ByteArrayOutputStream {
        Bytes one(int value) {
            write(value);
            return this;
        }

        Bytes two(int value) {
            return one(value >> 8).one(value);
        }

        Bytes four(int value) {
            return two(value >> 16).two(value);
        }

        Bytes add(Bytes other) {
            write(other.buf, 0, other.count);
            return this;
        }

        Bytes add(Table table) {
            return two(table.count).add(table.bytes);
        }
    }
}
