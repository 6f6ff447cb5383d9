import java.util.ArrayList;
import java.util.List;

/** Parses JSON numbers, strings, arrays and objects into a tree, and then hashes the tree. */
public final class JsonParser implements Benchmark {
    private sealed interface Value {}

    private record Numeral(int value) implements Value {}

    private record Text(String value) implements Value {}

    private record Member(String name, Value value) implements Value {}

    /** An array, or an object, whose items are members. */
    private record Group(List<Value> items) implements Value {}

    private static final class Parser {
        private final String text;
        private int at;

        Parser(String text) {
            this.text = text;
        }

        Value value() {
            char first = text.charAt(at);
            return switch (first) {
                case '"' -> new Text(string());
                case '[', '{' -> group(first == '{');
                default -> numeral();
            };
        }

        private Value group(boolean named) {
            List<Value> items = new ArrayList<>();
            do {
                at++;
                if (named) {
                    String name = string();
                    at++;
                    items.add(new Member(name, value()));
                } else {
                    items.add(value());
                }
            } while (text.charAt(at) == ',');
            at++;
            return new Group(items);
        }

        private String string() {
            int start = ++at;
            while (text.charAt(at) != '"') at++;
            return text.substring(start, at++);
        }

        private Value numeral() {
            int value = 0;
            for (char digit; (digit = text.charAt(at)) >= '0' && digit <= '9'; at++) value = 10 * value + digit - '0';
            return new Numeral(value);
        }
    }

    private final Rng rng = new Rng(225);
    private final String[] documents = new String[Harness.opaque(401)];

    JsonParser() {
        for (int i = 0; i < documents.length; i++) documents[i] = write(new StringBuilder(), 0).toString();
    }

    private StringBuilder write(StringBuilder out, int depth) {
        int kind = depth == 0 ? 3 : rng.below(depth < 4 ? 4 : 2);
        if (kind == 0) return out.append(rng.below(100000));
        if (kind == 1) return writeString(out);
        out.append(kind == 2 ? '[' : '{');
        for (int left = 2 + rng.below(5); left > 0; left--) {
            if (kind == 3) writeString(out).append(':');
            write(out, depth + 1).append(left > 1 ? ',' : kind == 2 ? ']' : '}');
        }
        return out;
    }

    private StringBuilder writeString(StringBuilder out) {
        out.append('"');
        for (int left = 2 + rng.below(9); left > 0; left--) out.append((char) ('a' + rng.below(26)));
        return out.append('"');
    }

    private static int digest(int hash, Value value) {
        return switch (value) {
            case Numeral(int number) -> Checksum.mix(hash, number);
            case Text(String text) -> Checksum.mix(hash, text);
            case Member(String name, Value inner) -> digest(Checksum.mix(hash, name), inner);
            case Group(List<Value> items) -> {
                for (Value item : items) hash = digest(hash, item);
                yield Checksum.mix(hash, items.size());
            }
        };
    }

    @Override
    public int run() {
        int hash = 0;
        for (String document : documents) hash = digest(hash, new Parser(document).value());
        return hash;
    }

    public static void main(String[] args) {
        Harness.measure("JsonParser", new JsonParser(), args);
    }
}
