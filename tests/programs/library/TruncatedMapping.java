// Touching a mapped file past its new end throws InternalError, at once or soon after, and the rest stays usable.
import static java.nio.file.StandardOpenOption.*;

import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

public class TruncatedMapping {
    static final int SIZE = 1 << 20;

    static void expectError(Runnable access) {
        try {
            for (int attempt = 0; attempt < 100_000; attempt++) {
                access.run();
                Thread.yield();
            }
            System.out.println("no error");
        } catch (InternalError error) {
            System.out.println("InternalError");
        }
    }

    public static void main(String[] arguments) throws IOException {
        try (FileChannel file = FileChannel.open(Path.of("mapped"), CREATE, READ, WRITE, DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            buffer.put(0, (byte) 7);
            file.truncate(SIZE / 4); // A multiple of every page size.
            expectError(() -> buffer.get(SIZE - 1));
            expectError(() -> buffer.get(SIZE - 1));
            expectError(() -> buffer.putLong(SIZE / 2, 1));
            expectError(() -> buffer.get(0, new byte[SIZE]));
            System.out.println(buffer.get(0));
        }
    }
}
