/** Looks keys up in a sorted table by bisection, and in an open-addressed one by probing. */
public final class TableSearch implements Benchmark {
    private static final int SLOT_BITS = 13;
    private static final int SLOT_MASK = (1 << SLOT_BITS) - 1;

    private final int[] sorted = new int[Harness.opaque(5003)];
    private final int[] slots = new int[SLOT_MASK + 1];
    private final int[] queries = new int[Harness.opaque(30011)];

    TableSearch() {
        Rng rng = new Rng(214);
        int key = 0;
        for (int i = 0; i < sorted.length; i++) {
            key += 1 + rng.below(4);
            sorted[i] = key;
            slots[probe(slots, key)] = key;
        }
        for (int i = 0; i < queries.length; i++) queries[i] = 1 + rng.below(key);
    }

    /** The index of the first entry that is not less than the key. */
    private static int bisect(int[] sorted, int key) {
        int low = 0, high = sorted.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted[middle] < key) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    /** The slot that holds the key, or else the empty one where it belongs. */
    private static int probe(int[] slots, int key) {
        int slot = key * 0x85EBCA6B >>> 32 - SLOT_BITS;
        while (slots[slot] != 0 && slots[slot] != key) slot = (slot + 1) & SLOT_MASK;
        return slot;
    }

    @Override
    public int run() {
        int hash = 0;
        for (int key : queries) hash = Checksum.mix(hash, bisect(sorted, key) + probe(slots, key));
        return hash;
    }

    public static void main(String[] args) {
        Harness.measure("TableSearch", new TableSearch(), args);
    }
}
