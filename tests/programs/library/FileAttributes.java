// Links, attributes, stores, locks, mappings, watching and transfers, and the messages of their failures.
import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;

public class FileAttributes {
    static void fails(Callable<?> action) {
        try {
            System.out.println("wrong: " + action.call());
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectory(Path.of("folder"));
        Path file = Files.write(folder.resolve("file"), new byte[200_000]);
        Path link = Files.createSymbolicLink(Path.of("link"), file);
        Files.createLink(Path.of("hard"), file);
        System.out.println(Files.readSymbolicLink(link) + " " + Files.getAttribute(link, "unix:nlink"));
        System.out.println(new File("link/../x/../y").getCanonicalFile().getName() + " " + Files.isSameFile(link, file));

        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
        Files.setLastModifiedTime(file, FileTime.from(Instant.parse("2040-02-03T04:05:06.789Z")));
        Path copy = Files.copy(file, Path.of("copy"), StandardCopyOption.COPY_ATTRIBUTES);
        PosixFileAttributes attributes = Files.readAttributes(copy, PosixFileAttributes.class);
        System.out.println(PosixFilePermissions.toString(attributes.permissions()) + " " + attributes.lastModifiedTime());
        System.out.println(attributes.owner() + " " + copy.toFile().lastModified() + " " + Files.getFileStore(copy).type());
        try (InputStream in = new FileInputStream("copy")) {
            System.out.println(in.read(new byte[150_000]) + " " + in.skip(100) + " " + in.available());
        }
        fails(() -> Files.createDirectory(folder));
        fails(() -> Files.deleteIfExists(folder));
        fails(() -> new FileInputStream("folder"));
        fails(() -> Files.list(file));

        try (FileChannel channel = FileChannel.open(file, READ, WRITE);
                FileChannel large = FileChannel.open(Path.of("large"), CREATE, READ, WRITE, SPARSE, DELETE_ON_CLOSE)) {
            System.out.println(channel.tryLock(10, 20, false).isValid());
            fails(() -> channel.lock());
            channel.map(FileChannel.MapMode.READ_WRITE, 5000, 8).load().putLong(7);
            large.write(ByteBuffer.allocate(1), 5L << 30);
            System.out.println(channel.transferTo(5000, 8, large.position(5L << 30)) + " " + large.size());
            System.out.println(large.map(FileChannel.MapMode.READ_ONLY, 5L << 30, 8).getLong());
        }

        try (WatchService watcher = FileSystems.getDefault().newWatchService()) {
            folder.register(watcher, StandardWatchEventKinds.ENTRY_CREATE);
            Files.createFile(folder.resolve("new"));
            System.out.println(watcher.take().pollEvents().get(0).context());
        }
        compressWithDictionary();
    }

    static void compressWithDictionary() throws Exception {
        byte[] dictionary = "a common phrase".getBytes(), plain = new byte[64];
        ByteBuffer packed = ByteBuffer.allocateDirect(100);
        try (Deflater deflater = new Deflater(); Inflater inflater = new Inflater()) {
            deflater.setDictionary(dictionary);
            deflater.setLevel(Deflater.BEST_COMPRESSION);
            deflater.setInput("a common phrase, twice: a common phrase".getBytes());
            deflater.finish();
            while (!deflater.finished()) deflater.deflate(packed);
            inflater.setInput(packed.flip());
            System.out.println(inflater.inflate(plain) + " " + inflater.needsDictionary() + " " + inflater.getAdler());
            inflater.setDictionary(dictionary);
            System.out.println(new String(plain, 0, inflater.inflate(plain)) + " " + (inflater.getAdler() == deflater.getAdler()));
            inflater.reset();
            inflater.setInput(dictionary);
            fails(() -> inflater.inflate(plain));
        }
    }
}
