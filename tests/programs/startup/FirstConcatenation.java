// The first string concatenation that is linked at run time.
public class FirstConcatenation {
    public static void main(String[] args) {
        System.out.println("Hello, " + args.length + " arguments and " + args.getClass());
    }
}
