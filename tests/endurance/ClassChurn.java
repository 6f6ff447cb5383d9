/** Loads, runs and drops classes, some of them often enough to be compiled. Takes their number. */
final class ClassChurn {
    public static void main(String[] args) throws Exception {
        int classes = Integer.parseInt(args[0]);
        for (int number = 1; number <= classes; number++) {
            var plugin = Plugins.load();
            for (int call = number % 100 == 0 ? 5000 : 1; call > 0; call--) {
                if (plugin.applyAsInt(call) != 3 * call + 1) throw new AssertionError("class " + number);
            }
            if (number % (classes / 20) == 0) Plugins.printMemory();
        }
    }
}
