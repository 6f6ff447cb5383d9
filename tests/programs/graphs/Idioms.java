// Everyday Java that compiles to straight code, without allocation or calls.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

public class Idioms {
    sealed interface Shape {}

    record Point(int x, int y) implements Shape {
        Point plus(Point other) {
            return new Point(x + other.x, y + other.y);
        }
    }

    record Circle(int radius) implements Shape {}

    static final List<Point> points = new ArrayList<>(List.of(new Point(1, 2), new Point(3, 4), new Point(5, 6)));
    static final Shape[] figures = {new Point(1, 2), new Circle(3)};
    static final Map<Point, Circle> cache = new HashMap<>();
    static final MethodHandle MAX;
    static final VarHandle COUNT;
    static int count;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MAX = lookup.findStatic(Math.class, "max", MethodType.methodType(int.class, int.class, int.class));
            COUNT = lookup.findStaticVarHandle(Idioms.class, "count", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    // graph: 0 new, 0 call
    static int immutableTemporaries(int n) {
        Point sum = new Point(0, 0);
        for (int i = 0; i < (n & 7); i++) sum = sum.plus(new Point(i, n));
        return sum.x() ^ sum.y();
    }

    // graph: 0 new, 0 call
    static int forEachOverAList(int n) {
        for (Point point : points) n += point.x();
        return n;
    }

    // graph: 0 new, 0 call
    static int capturingLambda(int n) {
        int[] sum = {0};
        points.forEach(point -> sum[0] += point.y() * n);
        return sum[0];
    }

    // graph: 0 new, 0 box, 0 call
    static int optionalChain(int n) {
        return Optional.of(n).filter(value -> value % 3 != 0).map(value -> new Point(value, n)).map(Point::y).orElse(-1);
    }

    // graph: 0 new, 0 call
    static int varargs(int n) {
        return sum(n, 2 * n, 7);
    }

    static int sum(int... values) {
        int sum = 0;
        for (int value : values) sum = sum * 3 + value;
        return sum;
    }

    // graph: some new Idioms$Point, 0 entry new
    static int keyEscapesOnlyOnAMiss(int n) {
        Point key = new Point(n >> 5, 1);
        Circle found = cache.get(key);
        if (found == null) cache.put(key, found = new Circle(n));
        return found.radius();
    }

    // graph: 0 new, 0 call
    static int recordMethods(int n) {
        return new Point(n, 1).hashCode() + (new Point(n, 2).equals(new Point(n & ~1, 2)) ? 1 : 0);
    }

    // graph: 0 new, 0 call
    static int patternSwitch(int n) {
        return switch (figures[n & 1]) {
            case Point(int x, int y) -> x * n + y;
            case Circle(int radius) -> radius - n;
        };
    }

    // graph: 0 new, 0 box, 0 call
    static int handles(int n) {
        try {
            COUNT.setVolatile((int) COUNT.get() + 1);
            return (int) MAX.invokeExact(n, 100) + count;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        // Through reflection, so that each method is compiled by itself and not only inlined here.
        Method[] shapes = Idioms.class.getDeclaredMethods();
        Arrays.sort(shapes, Comparator.comparing(Method::getName));
        for (Method shape : shapes) {
            if (!shape.toString().matches("static int .*\\(int\\)")) continue;
            int hash = 0;
            for (int n = 0; n < 4_000; n++) hash = hash * 31 + (int) shape.invoke(null, n);
            System.out.println(shape.getName() + " " + hash);
        }
    }
}
