// The messages of NullPointerException, which name the failed action and where the null came from.
public class NullMessages {
    static NullMessages shared;
    NullMessages next;
    NullMessages[][] grid = new NullMessages[2][2];
    int[] indices = {1};
    long wide;

    static NullMessages none(Object object, String[] strings, StringBuilder builder, int number) { return null; }

    static int one() { return 1; }

    void parameters(long first, String second) { second.length(); }

    void reassigned(String text) {
        text = text.isEmpty() ? null : text;
        text.length();
    }

    void throughThis() { next.next.wide = 1; }

    static void show(Runnable action) {
        try {
            action.run();
            System.out.println("no exception");
        } catch (NullPointerException exception) {
            System.out.println(exception.getMessage());
        }
    }

    public static void main(String[] arguments) {
        NullMessages empty = new NullMessages();
        NullMessages chain = new NullMessages();
        for (int link = 0; link < 6; link++) {
            NullMessages head = new NullMessages();
            head.next = chain;
            chain = head;
        }
        NullMessages head = chain;
        show(() -> empty.parameters(0, null));
        show(() -> empty.reassigned(""));
        show(empty::throughThis);
        show(() -> shared.wide++);
        show(() -> none(null, null, null, 0).toString());
        show(() -> none(null, null, null, 0).next.toString());
        show(() -> empty.grid[1][empty.indices[0]].hashCode());
        show(() -> empty.grid[one()][one() - 1].hashCode());
        show(() -> (new Object[1])[0].hashCode());
        show(() -> head.next.next.next.next.next.next.next.hashCode());
        show(() -> (one() > 0 ? shared : empty).hashCode());
        show(() -> ((String) (Object) shared).trim());
        show(() -> { boolean[] flags = null; flags[0] = true; });
        show(() -> { double[] values = null; values[0] += 1; });
        show(() -> { Object[] objects = null; int length = objects.length; });
        show(() -> { synchronized (shared) { one(); } });
        show(() -> { RuntimeException exception = null; throw exception; });
        show(() -> { Integer boxed = null; int value = boxed; });
        show(() -> { throw new NullPointerException(); });
        show(() -> System.arraycopy(null, 0, null, 0, 0));
    }
}
