/** Keeps small objects alive while it allocates more. Takes {@code LIVE_MB ALLOCATED_MB REPLACE_ONE_IN}. */
final class LiveSet {
    /** 32 bytes. */
    private static final class Node {
        Node next;
        long key;
        long check;
    }

    private static final int NODE_BYTES = 32;
    private static final int LIST_LENGTH = 64;
    private static Node latest;

    private static Node list(long key) {
        Node head = null;
        for (int i = 0; i < LIST_LENGTH; i++) {
            Node node = new Node();
            node.next = head;
            node.key = key;
            node.check = ~key;
            head = node;
        }
        return head;
    }

    public static void main(String[] args) {
        int listsPerMegabyte = (1 << 20) / (NODE_BYTES * LIST_LENGTH);
        Node[] live = new Node[Integer.parseInt(args[0]) * listsPerMegabyte];
        int steps = Integer.parseInt(args[1]) * listsPerMegabyte;
        int replaceOneIn = Integer.parseInt(args[2]);
        for (int slot = 0; slot < live.length; slot++) live[slot] = list(slot);
        System.gc();
        System.out.println("steady");

        int random = 1;
        for (int step = 1; step <= steps; step++) {
            random = random * 1664525 + 1013904223;
            int slot = (random >>> 8) % live.length;
            latest = list(slot);
            if (step % replaceOneIn == 0) live[slot] = latest;
        }

        for (int slot = 0; slot < live.length; slot++) {
            int length = 0;
            for (Node node = live[slot]; node != null && node.key == slot && node.check == ~slot; node = node.next) {
                length++;
            }
            if (length != LIST_LENGTH) throw new AssertionError("list " + slot + " is damaged");
        }
    }
}
