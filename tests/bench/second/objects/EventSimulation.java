import java.util.ArrayDeque;
import java.util.PriorityQueue;
import java.util.Queue;

/** Jobs circulating among servers: a priority queue of events, and a waiting line at each server. */
public final class EventSimulation implements Benchmark {
    private record Job(int id, int arrived) {}

    /** A server finishes the job at the head of its line. No two events have the same time and server. */
    private record Event(int time, int server) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return time != other.time ? Integer.compare(time, other.time) : Integer.compare(server, other.server);
        }
    }

    private static final class Server {
        final Queue<Job> line = new ArrayDeque<>();
    }

    private final int serverCount = Harness.opaque(61);
    private final int jobCount = Harness.opaque(200);
    private final int eventCount = Harness.opaque(20011);

    private static void arrive(Queue<Event> events, Server[] servers, Job job, Rng rng) {
        int server = rng.below(servers.length);
        if (servers[server].line.isEmpty()) events.add(new Event(job.arrived + 1 + rng.below(100), server));
        servers[server].line.add(job);
    }

    @Override
    public int run() {
        Rng rng = new Rng(223);
        Queue<Event> events = new PriorityQueue<>(serverCount);
        Server[] servers = new Server[serverCount];
        for (int i = 0; i < serverCount; i++) servers[i] = new Server();
        for (int id = 0; id < jobCount; id++) arrive(events, servers, new Job(id, 0), rng);

        int hash = 0;
        for (int left = eventCount; left > 0; left--) {
            Event event = events.remove();
            Queue<Job> line = servers[event.server].line;
            Job done = line.remove();
            hash = Checksum.mix(hash, done.id + event.time - done.arrived);
            if (!line.isEmpty()) events.add(new Event(event.time + 1 + rng.below(100), event.server));
            arrive(events, servers, new Job(done.id, event.time), rng);
        }
        return hash;
    }

    public static void main(String[] args) {
        Harness.measure("EventSimulation", new EventSimulation(), args);
    }
}
