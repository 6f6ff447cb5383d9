/** Solves a dense floating-point system by Gaussian elimination with partial pivoting. */
public final class LinearSolver implements Benchmark {
    private final int size = Harness.opaque(131);
    /** Each row ends with its right-hand side. */
    private final float[][] system = new float[size][];
    private final float[][] rows = new float[size][size + 1];
    private final float[] solution = new float[size];

    LinearSolver() {
        Rng rng = new Rng(213);
        for (int i = 0; i < size; i++) system[i] = rng.floats(size + 1);
    }

    private static void subtract(float[] row, float[] pivot, float factor, int from, int to) {
        for (int j = from; j < to; j++) row[j] -= factor * pivot[j];
    }

    @Override
    public int run() {
        int n = size;
        for (int i = 0; i < n; i++) System.arraycopy(system[i], 0, rows[i], 0, n + 1);
        for (int k = 0; k < n; k++) {
            int best = k;
            for (int i = k + 1; i < n; i++) {
                if (Math.abs(rows[i][k]) > Math.abs(rows[best][k])) best = i;
            }
            float[] pivot = rows[best];
            rows[best] = rows[k];
            rows[k] = pivot;
            for (int i = k + 1; i < n; i++) subtract(rows[i], pivot, rows[i][k] / pivot[k], k + 1, n + 1);
        }
        for (int i = n - 1; i >= 0; i--) {
            float[] row = rows[i];
            float rest = row[n];
            for (int j = i + 1; j < n; j++) rest -= row[j] * solution[j];
            solution[i] = rest / row[i];
        }
        return Checksum.mix(0, solution[0]);
    }

    @Override
    public int drain() {
        return Checksum.drain(0, solution);
    }

    public static void main(String[] args) {
        Harness.measure("LinearSolver", new LinearSolver(), args);
    }
}
