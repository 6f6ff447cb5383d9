/** A handler that compiled code left out gets back the stack of the frames that the overflow unwound. */
public class OverflowRecovery {
    static int descend(int depth) {
        return depth == 0 ? 0 : 1 + descend(depth - 1);
    }

    static int attempt(int depth) {
        try {
            return descend(depth);
        } catch (StackOverflowError error) {
            return -new java.util.TreeSet<>(java.util.List.of(descend(2000), 1, 2)).last();
        }
    }

    public static void main(String[] args) {
        long total = 0;
        for (int i = 0; i < 20_000; i++) total += attempt(i & 15);
        System.out.println(total + " " + attempt(-1) + " " + attempt(-1));
    }
}
