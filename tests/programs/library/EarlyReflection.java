// Reflection before anything else has touched java.lang.invoke, and the package of a proxy in the boot loader.
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

public class EarlyReflection implements InvocationHandler {
    private static int answer = 42;

    public Object invoke(Object proxy, Method method, Object[] arguments) { return method.getName(); }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        System.out.println(EarlyReflection.class.getDeclaredField("answer").getInt(null));
        Object proxy = Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, new EarlyReflection());
        System.out.println(proxy);
        System.out.println(proxy.getClass().getPackage());
        System.out.println(String.class.getPackage());
    }
}
