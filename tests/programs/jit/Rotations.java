// Rotations by counts outside the width of their type: variable, constant, and folded whole.
public class Rotations {
    static long variable(int value, long wide, int count) {
        long rotated = Long.rotateLeft(wide, count) ^ 3 * Long.rotateRight(wide, count);
        return rotated + 5L * Integer.rotateLeft(value, count) + 7L * Integer.rotateRight(value, count);
    }

    static long constant(int value, long wide) {
        return variable(value, wide, 45) ^ variable(value, wide, -3) ^ variable(0x12345678, 0x123456789ABCDEFL, 109);
    }

    public static void main(String[] args) {
        long hash = 1;
        for (int count = -3000; count <= 3000; count++) {
            hash = hash * 31 + variable((int) hash, hash, count) + constant((int) hash, hash);
            if (count % 1000 == 0) System.out.println(hash);
        }
    }
}
