import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** Shortest paths over a graph of objects, by relaxing roads from a queue of the towns whose distance fell. */
public final class RoadNetwork implements Benchmark {
    private record Road(Town to, int length) {}

    private static final class Town {
        final List<Road> roads = new ArrayList<>();
        int distance;
        boolean queued;
    }

    private final int sources = Harness.opaque(12);
    private final List<Town> towns = new ArrayList<>();

    RoadNetwork() {
        Rng rng = new Rng(224);
        int count = Harness.opaque(2003);
        for (int i = 0; i < count; i++) towns.add(new Town());
        for (Town town : towns) {
            for (int left = 2 + rng.below(7); left > 0; left--) {
                town.roads.add(new Road(towns.get(rng.below(count)), 1 + rng.below(100)));
            }
        }
    }

    private int totalDistance(Town source) {
        for (Town town : towns) town.distance = 1 << 20;
        source.distance = 0;
        Queue<Town> pending = new ArrayDeque<>();
        pending.add(source);
        while (!pending.isEmpty()) {
            Town town = pending.remove();
            town.queued = false;
            for (Road road : town.roads) {
                int distance = town.distance + road.length;
                if (distance >= road.to.distance) continue;
                road.to.distance = distance;
                if (!road.to.queued) pending.add(road.to);
                road.to.queued = true;
            }
        }
        int total = 0;
        for (Town town : towns) total += town.distance;
        return total;
    }

    @Override
    public int run() {
        int hash = 0;
        for (int source = 0; source < sources; source++) hash = Checksum.mix(hash, totalDistance(towns.get(source)));
        return hash;
    }

    public static void main(String[] args) {
        Harness.measure("RoadNetwork", new RoadNetwork(), args);
    }
}
