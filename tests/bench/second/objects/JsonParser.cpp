// C++ twin of JsonParser.java.
#include <string>

#include "../../harness/harness.h"

namespace {

// A node in an arena. Strings are views of the document, and the items of a group are linked.
struct Value {
  enum class Kind { kNumeral, kText, kMember, kGroup } kind;
  int number = 0;  // A numeral's value, or a group's size.
  std::string_view text;
  Value* inner = nullptr;
  Value* next = nullptr;
};

class Parser {
 public:
  // The arena must have room for a node for each character.
  Parser(const char* text, Value* arena) : at_(text), free_(arena) {}

  Value* value() {
    switch (*at_) {
      case '"': return make({.kind = Value::Kind::kText, .text = string()});
      case '[': return group(false);
      case '{': return group(true);
      default: return numeral();
    }
  }

 private:
  Value* make(const Value& value) { return &(*free_++ = value); }

  Value* group(bool named) {
    Value* group = make({.kind = Value::Kind::kGroup});
    Value** last = &group->inner;
    do {
      at_++;
      if (named) {
        const std::string_view name = string();
        at_++;
        *last = make({.kind = Value::Kind::kMember, .text = name, .inner = value()});
      } else {
        *last = value();
      }
      last = &(*last)->next;
      group->number++;
    } while (*at_ == ',');
    at_++;
    return group;
  }

  std::string_view string() {
    const char* start = at_ + 1;
    const char* end = start;
    while (*end != '"') end++;
    at_ = end + 1;
    return {start, end};
  }

  Value* numeral() {
    int value = 0;
    const char* at = at_;
    for (; *at >= '0' && *at <= '9'; at++) value = 10 * value + *at - '0';
    at_ = at;
    return make({.kind = Value::Kind::kNumeral, .number = value});
  }

  const char* at_;
  Value* free_;
};

int digest(int hash, const Value& value) {
  switch (value.kind) {
    case Value::Kind::kNumeral: return checksum::mix(hash, value.number);
    case Value::Kind::kText: return checksum::mix(hash, value.text);
    case Value::Kind::kMember: return digest(checksum::mix(hash, value.text), *value.inner);
    case Value::Kind::kGroup: break;
  }
  for (const Value* item = value.inner; item; item = item->next) hash = digest(hash, *item);
  return checksum::mix(hash, value.number);
}

struct JsonParser final : Benchmark {
  Rng rng{225};
  std::vector<std::string> documents = std::vector<std::string>(opaque(401));
  std::vector<Value> arena;

  JsonParser() {
    for (std::string& document : documents) {
      write(document, 0);
      arena.resize(std::max(arena.size(), document.size()));
    }
  }

  std::string& write(std::string& out, int depth) {
    const int kind = depth == 0 ? 3 : rng.below(depth < 4 ? 4 : 2);
    if (kind == 0) return out += std::to_string(rng.below(100000));
    if (kind == 1) return writeString(out);
    out += kind == 2 ? '[' : '{';
    for (int left = 2 + rng.below(5); left > 0; left--) {
      if (kind == 3) writeString(out) += ':';
      write(out, depth + 1) += left > 1 ? ',' : kind == 2 ? ']' : '}';
    }
    return out;
  }

  std::string& writeString(std::string& out) {
    out += '"';
    for (int left = 2 + rng.below(9); left > 0; left--) out += char('a' + rng.below(26));
    return out += '"';
  }

  int run() override {
    int hash = 0;
    for (const std::string& document : documents) {
      hash = digest(hash, *Parser(document.c_str(), arena.data()).value());
    }
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("JsonParser", JsonParser(), argc, argv);
}
