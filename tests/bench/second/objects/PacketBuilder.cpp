// C++ twin of PacketBuilder.java.
#include <optional>

#include "../../harness/harness.h"

namespace {

struct Address {
  int host, port;
};

struct Packet {
  Address from, to;
  int hops = 64, priority = 0;
  std::optional<int> stamp;
};

class Builder {
 public:
  Builder() = default;
  explicit Builder(const Packet& packet) : packet_(packet) {}

  Builder& from(Address from) { return packet_.from = from, *this; }
  Builder& to(Address to) { return packet_.to = to, *this; }
  Builder& hops(int hops) { return packet_.hops = hops, *this; }
  Builder& priority(int priority) { return packet_.priority = priority, *this; }
  Builder& stamp(int stamp) { return packet_.stamp = stamp, *this; }

  std::optional<Packet> build() const {
    if (packet_.from.port == packet_.to.port) return std::nullopt;
    return packet_;
  }

 private:
  Packet packet_{};
};

// Passed by value, so that its stores cannot alias its own pointer.
struct Writer {
  uint8_t* at;

  Writer put8(int value) const { return *at = uint8_t(value), Writer{at + 1}; }
  Writer put16(int value) const { return put8(value >> 8).put8(value); }
  Writer put32(int value) const { return put16(value >> 16).put16(value); }
  Writer put(Address address) const { return put32(address.host).put16(address.port); }

  Writer put(Packet packet) const {
    const Writer rest = put(packet.from).put(packet.to).put8(packet.hops).put8(packet.priority);
    return packet.stamp ? rest.put32(*packet.stamp) : rest;
  }
};

Writer send(Writer writer, int request) {
  Builder builder;
  builder.from({0x0A000001, request & 63})
      .to({int(uint32_t(request) >> 4), int(uint32_t(request) >> 26)})
      .priority(request >> 8 & 7);
  if ((request & 0x3000) == 0) builder.stamp(request * 31);
  const std::optional<Packet> packet = builder.build();
  if (!packet) return writer;
  writer = writer.put(*packet);
  if (packet->priority < 6) return writer;
  const auto reply = Builder(*packet).from(packet->to).to(packet->from).hops(packet->hops - 1).build();
  return reply ? writer.put(*reply) : writer;
}

struct PacketBuilder final : Benchmark {
  std::vector<int> requests = Rng(226).integers<int>(opaque(80021));
  std::vector<uint8_t> output = std::vector<uint8_t>(36 * requests.size());

  int run() override {
    Writer writer{output.data()};
    for (const int request : requests) writer = send(writer, request);
    return writer.at - output.data();
  }

  int drain() override { return checksum::drain(0, output); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("PacketBuilder", PacketBuilder(), argc, argv);
}
