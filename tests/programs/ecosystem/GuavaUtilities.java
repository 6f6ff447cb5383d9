// packages: libguava-java
// jars: guava.jar
// Guava's caches, futures, hashing and reflection, which lean on sun.misc.Unsafe and generic signatures.
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.hash.Hashing;
import com.google.common.math.BigIntegerMath;
import com.google.common.primitives.UnsignedBytes;
import com.google.common.reflect.TypeToken;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;

public class GuavaUtilities {
    public static void main(String[] args) throws ExecutionException, InterruptedException {
        Random random = new Random(3);
        LoadingCache<Integer, BigInteger> factorials = CacheBuilder.newBuilder()
                .concurrencyLevel(1).maximumSize(50).recordStats().build(CacheLoader.from(BigIntegerMath::factorial));
        RangeSet<Integer> ranges = TreeRangeSet.create();
        for (int i = 0; i < 2000; i++) {
            int bits = factorials.get(random.nextInt(80)).bitLength();
            ranges.add(Range.closedOpen(bits, bits + 5));
        }
        System.out.println(factorials.stats().hitCount() + " hits, " + ranges.asRanges().size() + " ranges in " + ranges.span());

        List<byte[]> blocks = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            blocks.add(new byte[30 + i]);
            random.nextBytes(blocks.getLast());
        }
        blocks.sort(UnsignedBytes.lexicographicalComparator());
        try (var pool = MoreExecutors.listeningDecorator(Executors.newFixedThreadPool(3))) {
            List<ListenableFuture<Long>> hashes = new ArrayList<>();
            // The odd offset makes the hash function read misaligned words.
            for (byte[] block : blocks) {
                hashes.add(pool.submit(() -> Hashing.farmHashFingerprint64().hashBytes(block, 1, block.length - 1).asLong()));
            }
            System.out.println(Futures.allAsList(hashes).get().hashCode());
        }
        System.out.println(new TypeToken<HashMap<String, List<? extends Number>[]>>() {}.getSupertype(Map.class));
    }
}
