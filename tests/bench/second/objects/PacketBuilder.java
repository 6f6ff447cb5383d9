import java.util.Optional;

/** Builds immutable packets with a fluent builder and optional parts, and writes them to a buffer. */
public final class PacketBuilder implements Benchmark {
    private record Address(int host, int port) {}

    private record Packet(Address from, Address to, int hops, int priority, Optional<Integer> stamp) {
        Builder toBuilder() {
            Builder builder = new Builder().from(from).to(to).hops(hops).priority(priority);
            stamp.ifPresent(builder::stamp);
            return builder;
        }
    }

    private static final class Builder {
        private Address from, to;
        private int hops = 64, priority;
        private Optional<Integer> stamp = Optional.empty();

        Builder from(Address from) {
            this.from = from;
            return this;
        }

        Builder to(Address to) {
            this.to = to;
            return this;
        }

        Builder hops(int hops) {
            this.hops = hops;
            return this;
        }

        Builder priority(int priority) {
            this.priority = priority;
            return this;
        }

        Builder stamp(int stamp) {
            this.stamp = Optional.of(stamp);
            return this;
        }

        Optional<Packet> build() {
            return from.port == to.port ? Optional.empty() : Optional.of(new Packet(from, to, hops, priority, stamp));
        }
    }

    private static final class Writer {
        private final byte[] bytes;
        private int size;

        Writer(byte[] bytes) {
            this.bytes = bytes;
        }

        Writer put8(int value) {
            bytes[size++] = (byte) value;
            return this;
        }

        Writer put16(int value) {
            return put8(value >> 8).put8(value);
        }

        Writer put32(int value) {
            return put16(value >> 16).put16(value);
        }

        Writer put(Address address) {
            return put32(address.host).put16(address.port);
        }

        void put(Packet packet) {
            put(packet.from).put(packet.to).put8(packet.hops).put8(packet.priority);
            packet.stamp.ifPresent(this::put32);
        }
    }

    private final int[] requests = new Rng(226).ints(Harness.opaque(80021));
    private final byte[] output = new byte[36 * requests.length];

    private static void send(Writer writer, int request) {
        Builder builder = new Builder()
                .from(new Address(0x0A000001, request & 63))
                .to(new Address(request >>> 4, request >>> 26))
                .priority(request >> 8 & 7);
        if ((request & 0x3000) == 0) builder.stamp(request * 31);
        builder.build().ifPresent(packet -> {
            writer.put(packet);
            if (packet.priority < 6) return;
            packet.toBuilder().from(packet.to).to(packet.from).hops(packet.hops - 1).build().ifPresent(writer::put);
        });
    }

    @Override
    public int run() {
        Writer writer = new Writer(output);
        for (int request : requests) send(writer, request);
        return writer.size;
    }

    @Override
    public int drain() {
        return Checksum.drain(0, output);
    }

    public static void main(String[] args) {
        Harness.measure("PacketBuilder", new PacketBuilder(), args);
    }
}
