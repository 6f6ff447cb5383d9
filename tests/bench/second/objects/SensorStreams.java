import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;

/** Queries over a list of readings with {@code java.util.stream}. */
public final class SensorStreams implements Benchmark {
    private record Reading(int sensor, int time, int value) {}

    private record Deviation(int time, int amount) {}

    private final int sensors = Harness.opaque(8);
    private final List<Reading> readings = new ArrayList<>();

    SensorStreams() {
        Rng rng = new Rng(221);
        for (int time = 0, count = Harness.opaque(20011); time < count; time++) {
            readings.add(new Reading(rng.below(sensors), time, rng.below(1000)));
        }
    }

    private int report(int sensor) {
        IntSummaryStatistics summary = readings.stream()
                .filter(reading -> reading.sensor == sensor)
                .mapToInt(Reading::value)
                .summaryStatistics();
        int middle = (summary.getMin() + summary.getMax()) >> 1;
        int outliers = readings.stream()
                .map(reading -> new Deviation(reading.time, Math.abs(reading.value - middle)))
                .filter(deviation -> deviation.amount > 400 + sensor)
                .mapToInt(deviation -> deviation.time ^ deviation.amount)
                .sum();
        return Checksum.mix(outliers, summary.getSum() + summary.getCount());
    }

    @Override
    public int run() {
        return IntStream.range(0, sensors).map(this::report).reduce(0, Checksum::mix);
    }

    public static void main(String[] args) {
        Harness.measure("SensorStreams", new SensorStreams(), args);
    }
}
