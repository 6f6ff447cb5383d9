// The first use of String.format.
public class FirstFormat {
    public static void main(String[] args) {
        System.out.println(String.format("Hello, %d arguments and %.2f", args.length, Math.PI));
    }
}
