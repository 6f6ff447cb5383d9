import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Answers "a and (b or c)" over sorted lists of documents, by composing iterators. */
public final class PostingLists implements Benchmark {
    private static final int END = Integer.MAX_VALUE;

    /** Ascending documents, and then {@code END} for ever. */
    private interface Cursor {
        int next();
    }

    private record Postings(Iterator<Integer> documents) implements Cursor {
        @Override
        public int next() {
            return documents.hasNext() ? documents.next() : END;
        }
    }

    private static final class Union implements Cursor {
        private final Cursor left, right;
        private int nextLeft, nextRight;

        Union(Cursor left, Cursor right) {
            this.left = left;
            this.right = right;
            nextLeft = left.next();
            nextRight = right.next();
        }

        @Override
        public int next() {
            int least = Math.min(nextLeft, nextRight);
            if (nextLeft == least) nextLeft = left.next();
            if (nextRight == least) nextRight = right.next();
            return least;
        }
    }

    private record Intersection(Cursor left, Cursor right) implements Cursor {
        @Override
        public int next() {
            int fromLeft = left.next(), fromRight = right.next();
            while (fromLeft != fromRight) {
                if (fromLeft < fromRight) fromLeft = left.next();
                else fromRight = right.next();
            }
            return fromLeft;
        }
    }

    private final List<List<Integer>> terms = new ArrayList<>();

    PostingLists() {
        Rng rng = new Rng(222);
        for (int term = Harness.opaque(42); term > 0; term--) {
            List<Integer> documents = new ArrayList<>();
            int gap = 4 + rng.below(20);
            for (int document = 0; document < 12000; document += 1 + rng.below(gap)) documents.add(document);
            terms.add(documents);
        }
    }

    private Cursor postings(int term) {
        return new Postings(terms.get(term).iterator());
    }

    private int search(int term) {
        Cursor matches = new Intersection(postings(term), new Union(postings(term + 1), postings(term + 2)));
        int hash = 0;
        for (int document = matches.next(); document != END; document = matches.next()) {
            hash = Checksum.mix(hash, document);
        }
        return hash;
    }

    @Override
    public int run() {
        int hash = 0;
        for (int term = 0; term + 2 < terms.size(); term++) hash = Checksum.mix(hash, search(term));
        return hash;
    }

    public static void main(String[] args) {
        Harness.measure("PostingLists", new PostingLists(), args);
    }
}
