// Linking through java.lang.invoke: member resolution, hidden classes, dynamic constants and call sites.
import static java.lang.constant.ConstantDescs.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.*;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.ref.WeakReference;
import java.util.function.Consumer;

public class HandleLinkage {
    static final Lookup LOOKUP = MethodHandles.lookup();
    static final ClassDesc SELF = ClassDesc.of("HandleLinkage");
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(Object.class, "first"));
    static int bootstraps;

    interface Greeter {
        default String greet() { return "default " + secret(); }

        private String secret() { return "secret"; }
    }

    static class Plain implements Greeter {
        static long count = 7;
    }

    static class Loud extends Plain {
        Loud(int unused) {}

        @Override public String greet() { return "LOUD"; }
    }

    interface Action {
        Object run() throws Throwable;
    }

    static void show(Action action) {
        try {
            System.out.println(action.run());
        } catch (Throwable thrown) {
            System.out.println(thrown.getClass().getName());
        }
    }

    static CallSite site(Lookup lookup, String name, MethodType type) { return SITE; }

    static CallSite failing(Lookup lookup, String name, MethodType type) {
        bootstraps++;
        throw new IllegalStateException();
    }

    static Object describe(Lookup lookup, String name, Class<?> type, Object... arguments) {
        return type == short.class ? (Object) (short) -3 : java.util.Arrays.toString(arguments);
    }

    static MethodHandle hidden(Consumer<CodeBuilder> body) throws ReflectiveOperationException {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Generated"), type -> type.withMethodBody(
            "run", MethodTypeDesc.of(CD_Object), ClassFile.ACC_STATIC, body.andThen(CodeBuilder::areturn)));
        Lookup lookup = LOOKUP.defineHiddenClass(bytes, true, Lookup.ClassOption.NESTMATE);
        return lookup.findStatic(lookup.lookupClass(), "run", methodType(Object.class));
    }

    static MethodHandle callSite(String bootstrap) throws ReflectiveOperationException {
        var handle = ofCallsiteBootstrap(SELF, bootstrap, CD_CallSite);
        return hidden(code -> code.invokedynamic(DynamicCallSiteDesc.of(handle, MethodTypeDesc.of(CD_Object))));
    }

    static void members() {
        MethodType text = methodType(String.class);
        show(() -> LOOKUP.findVirtual(Plain.class, "greet", text).invoke(new Plain()));
        show(() -> LOOKUP.findVirtual(Plain.class, "greet", text).invoke(new Loud(0)));
        show(() -> LOOKUP.findVirtual(Greeter.class, "greet", text).invoke(new Loud(0)));
        show(() -> LOOKUP.findVirtual(Greeter.class, "secret", text).invoke(new Plain()));
        show(() -> LOOKUP.findVirtual(Greeter.class, "greet", text).invoke((Greeter) null));
        show(() -> LOOKUP.findVirtual(Greeter.class, "greet", text).invoke("not a greeter"));
        show(() -> LOOKUP.findVirtual(Comparable.class, "toString", text).invoke(12));
        show(() -> LOOKUP.findVirtual(int[].class, "clone", methodType(Object.class)).invoke(new int[1]).getClass());
        show(() -> LOOKUP.revealDirect(LOOKUP.findVirtual(Plain.class, "greet", text)));
        show(() -> LOOKUP.findStatic(Plain.class, "greet", text));
        show(() -> LOOKUP.findVirtual(Plain.class, "missing", text));
        show(() -> LOOKUP.findConstructor(Loud.class, methodType(void.class)));
        show(() -> LOOKUP.findStaticGetter(Loud.class, "count", long.class).invoke());
        show(() -> LOOKUP.findGetter(Plain.class, "count", long.class));
        show(() -> LOOKUP.findStaticGetter(Plain.class, "count", int.class));
        show(() -> LOOKUP.findGetter(String.class, "hash", int.class));
        show(() -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(SITE.getTarget(), new Object[1]));
    }

    static void dynamic() throws Throwable {
        MethodHandle mutable = callSite("site");
        show(mutable::invoke);
        SITE.setTarget(MethodHandles.constant(Object.class, "second"));
        show(mutable::invoke);
        MethodHandle failing = callSite("failing");
        show(failing::invoke);
        show(failing::invoke);
        System.out.println(bootstraps);

        var describe = ofConstantBootstrap(SELF, "describe", CD_Object, CD_Object.arrayType());
        var number = DynamicConstantDesc.ofNamed(describe, "number", CD_short);
        var all = DynamicConstantDesc.ofNamed(describe, "all", CD_String, 1, 2L, 3f, 4d, "five", CD_int.arrayType(),
            MTD_void, number, NULL, MethodHandleDesc.ofConstructor(CD_Object));
        show(hidden(code -> code.ldc(all))::invoke);
        show(hidden(code -> code.ldc(MethodHandleDesc.ofConstructor(CD_Object, CD_int)))::invoke);
        show(hidden(code -> code.ldc(MethodTypeDesc.of(ClassDesc.of("Missing"))))::invoke);
    }

    static WeakReference<Class<?>> unreachableClass() throws ReflectiveOperationException {
        Class<?> type = LOOKUP.revealDirect(hidden(CodeBuilder::aconst_null)).getDeclaringClass();
        System.out.println(type.isHidden() + " " + type.getNestHost() + " " + type.getName().startsWith("Generated/"));
        return new WeakReference<>(type);
    }

    public static void main(String[] arguments) throws Throwable {
        members();
        dynamic();
        WeakReference<Class<?>> type = unreachableClass();
        System.gc();
        System.out.println(type.get());
    }
}
