/** Draws the Mandelbrot set. Its complex numbers are objects, which compiled code never allocates. */
public class Mandelbrot {
    private static final String SHADES = " .:-=+*#%@";
    private static final int LIMIT = 2000;

    record Complex(float re, float im) {
        Complex plus(Complex other) {
            return new Complex(re + other.re, im + other.im);
        }

        Complex squared() {
            return new Complex(re * re - im * im, 2 * re * im);
        }

        float norm() {
            return re * re + im * im;
        }
    }

    static int stepsToEscape(Complex c) {
        Complex z = c;
        int steps = 0;
        for (; steps < LIMIT && z.norm() <= 4; steps++) z = z.squared().plus(c);
        return steps;
    }

    public static void main(String[] args) {
        for (int row = -11; row <= 11; row++) {
            StringBuilder line = new StringBuilder();
            for (int column = -52; column < 18; column++) {
                int steps = stepsToEscape(new Complex(column * 0.04f, row * 0.1f));
                line.append(SHADES.charAt(steps == LIMIT ? 9 : Math.min(steps / 3, 8)));
            }
            System.out.println(line.toString().stripTrailing());
        }
        System.out.println("Drawn on " + System.getProperty("os.arch") + " by " + System.getProperty("java.vm.name"));
    }
}
