// vm-options: -Xmx24m -XX:MaxDirectMemorySize=4m

import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Running out of memory is an error that a program survives, in cold code and in hot code that holds locks. */
public class Exhaustion {
    record Link(Link next, long payload) {}

    static final Object LOCK = new Object();
    static Link chain;
    static int finallyRuns;

    static void grow(int links) {
        synchronized (LOCK) {
            try {
                for (int i = 0; i < links; i++) chain = new Link(chain, i);
            } finally {
                finallyRuns++;
            }
        }
    }

    static int sizeOf(int length) {
        try {
            return new long[length].length + new byte[2][length].length;
        } catch (OutOfMemoryError error) {
            return -1;
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            SoftReference<byte[]> cache = new SoftReference<>(new byte[1 << 20]);
            int calls = finallyRuns = 0;
            try {
                for (calls = 1; ; calls++) grow(100);
            } catch (OutOfMemoryError error) {
                chain = null;
                System.out.println(Thread.holdsLock(LOCK) + " " + (finallyRuns == calls) + " " + (cache.get() == null));
            }
        }

        long total = 0;
        for (int i = 0; i < 20_000; i++) total += sizeOf(i % 5000 == 4999 ? Integer.MAX_VALUE - i / 5000 * 9 : i & 15);
        System.out.println(total);

        List<ByteBuffer> buffers = new ArrayList<>();
        try {
            while (true) buffers.add(ByteBuffer.allocateDirect(1 << 20));
        } catch (OutOfMemoryError error) {
            System.out.println(buffers.size() + " direct buffers");
        }
        buffers.clear();
        System.out.println(ByteBuffer.allocateDirect(3 << 20).capacity());
    }
}
