/**
 * Measures the collector in ticks of {@code System.nanoTime}, which are packets under {@code -XX:+PacketClock}.
 * Takes the megabytes to keep live. A step of the loop that takes far longer than allocating does is a pause.
 */
public final class Collector {
    private static final int CHUNK_INTS = 252;
    private static final int CHUNK_BYTES = 1024;
    private static final int SHORTEST_PAUSE = 5_000;

    private static int[][] live;
    private static int[] latest;

    private record Pauses(int count, long total, long longest) {}

    /** Allocates chunks, and puts one in every {@code period} in the place of a live one. */
    private static Pauses allocate(long chunks, int period) {
        int count = 0, state = 1, untilKept = period;
        long total = 0, longest = 0;
        for (long i = 0; i < chunks; i++) {
            long start = System.nanoTime();
            latest = new int[CHUNK_INTS];
            long elapsed = System.nanoTime() - start;
            if (elapsed >= SHORTEST_PAUSE) {
                count++;
                total += elapsed;
                longest = Math.max(longest, elapsed);
            }
            if (--untilKept > 0) continue;
            untilKept = period;
            state = state * 1664525 + 1013904223;
            live[(state >>> 8) % live.length] = latest;
        }
        return new Pauses(count, total, longest);
    }

    public static void main(String[] args) {
        live = new int[(int) (Double.parseDouble(args[0]) * (1 << 20)) / CHUNK_BYTES][CHUNK_INTS];
        long chunks = 20 * Runtime.getRuntime().maxMemory() / CHUNK_BYTES;
        for (int round = 0; round < 2000; round++) allocate(20, 7);
        System.gc();

        Pauses young = allocate(chunks, Integer.MAX_VALUE);
        System.out.printf("nothing survives: %d pauses, the longest %,d ticks%n", young.count, young.longest);
        Pauses mixed = allocate(chunks, 10);
        System.out.printf("a tenth survives: %d pauses, the longest %,d ticks, %.4f ticks a byte%n",
                mixed.count, mixed.longest, (double) mixed.total / (chunks * CHUNK_BYTES));
    }
}
