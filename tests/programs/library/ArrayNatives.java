// System.arraycopy and java.lang.reflect.Array: every conversion, and what each kind of misuse throws.
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class ArrayNatives {
    static String outcome(Callable<Object> action) {
        try {
            return String.valueOf(action.call());
        } catch (Exception exception) {
            return exception.toString();
        }
    }

    static void copy(Object source, int from, Object target, int to, int count) {
        System.out.println(outcome(() -> {
            System.arraycopy(source, from, target, to, count);
            return "copied";
        }) + " " + Arrays.deepToString(new Object[] {target}));
    }

    public static void main(String[] arguments) {
        copy("text", 0, new int[1], 0, 0);
        copy(new int[1], 0, "text", 0, 0);
        copy(new int[1], 0, new long[1], 0, 0);
        copy(new int[1], 0, new Object[1], 0, 0);
        copy(new String[1], 0, new byte[1], 0, 0);
        for (int[] range : new int[][] {{-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {2, 0, 2}, {0, 1, 2}, {3, 2, 0},
                {Integer.MAX_VALUE, 0, Integer.MAX_VALUE}}) {
            copy(new char[] {'a', 'b', 'c'}, range[0], new char[] {'x', 'y'}, range[1], range[2]);
            copy(new String[3], range[0], new String[2], range[1], range[2]);
        }
        copy(new Object[] {"a", null, 1, "b"}, 0, new String[] {"w", "x", "y", "z"}, 0, 4);
        copy(new Integer[] {null, 1}, 0, new String[] {"x", "y"}, 0, 2);

        Class<?>[] types = {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class,
            double.class, Number.class};
        Object[] values = {true, (byte) -2, 'c', (short) -4, 16777217, 1L << 60, 1.5f, 2.5, "text"};
        for (Class<?> type : types) {
            Object array = Array.newInstance(type, 1);
            for (Object value : values) {
                System.out.println(type + " " + outcome(() -> {
                    Array.set(array, 0, value);
                    return Array.get(array, 0);
                }));
            }
            System.out.println(outcome(() -> Array.getShort(array, 0)) + outcome(() -> Array.getFloat(array, 0)));
        }
        System.out.println(outcome(() -> Array.get(new int[1], 1)));
        System.out.println(outcome(() -> Array.getLength("text")));
        System.out.println(outcome(() -> Array.newInstance(void.class, 1)));
        System.out.println(outcome(() -> Array.newInstance(int.class, 0, -3)));
        System.out.println(outcome(() -> Array.newInstance(int[].class, new int[255])));
        System.out.println(Arrays.deepToString((Object[]) Array.newInstance(long[].class, 2, 1)));
    }
}
