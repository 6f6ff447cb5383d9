// The first use of java.lang.invoke.
public class FirstLambda {
    public static void main(String[] args) {
        Runnable greet = () -> System.out.println("Hello, lambda");
        greet.run();
    }
}
