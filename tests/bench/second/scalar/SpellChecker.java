/** Finds the nearest word of a dictionary by edit distance. */
public final class SpellChecker implements Benchmark {
    private static final int LONGEST = 24;

    private final Rng rng = new Rng(215);
    private final String[] dictionary = words(Harness.opaque(151));
    private final String[] queries = words(Harness.opaque(13));
    private final int[] row = new int[LONGEST + 1];

    private String[] words(int count) {
        String[] words = new String[count];
        for (int i = 0; i < count; i++) {
            char[] letters = new char[5 + rng.below(LONGEST - 4)];
            for (int j = 0; j < letters.length; j++) letters[j] = (char) ('a' + rng.below(9));
            words[i] = new String(letters);
        }
        return words;
    }

    private static int distance(String from, String to, int[] row) {
        for (int j = 0; j <= to.length(); j++) row[j] = j;
        for (int i = 0; i < from.length(); i++) {
            char letter = from.charAt(i);
            int diagonal = i, left = i + 1;
            for (int j = 0; j < to.length(); j++) {
                int above = row[j + 1];
                left = Math.min(Math.min(left, above) + 1, diagonal + (letter == to.charAt(j) ? 0 : 1));
                row[j + 1] = left;
                diagonal = above;
            }
        }
        return row[to.length()];
    }

    @Override
    public int run() {
        int hash = 0;
        for (String query : queries) {
            int nearest = Integer.MAX_VALUE;
            for (int i = 0; i < dictionary.length; i++) {
                nearest = Math.min(nearest, distance(query, dictionary[i], row) << 16 | i);
            }
            hash = Checksum.mix(hash, nearest);
        }
        return hash;
    }

    public static void main(String[] args) {
        Harness.measure("SpellChecker", new SpellChecker(), args);
    }
}
