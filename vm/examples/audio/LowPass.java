import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A one-pole low-pass filter over 16-bit samples, whose strength the host can change between blocks. */
public final class LowPass {
    private int level;

    /** The weight of a new sample, in 256ths. */
    static native int weight();

    void process(ByteBuffer block) {
        block.order(ByteOrder.nativeOrder());
        int weight = weight();
        for (int offset = 0; offset < block.limit(); offset += 2) {
            level += (block.getShort(offset) - level) * weight >> 8;
            block.putShort(offset, (short) level);
        }
    }
}
