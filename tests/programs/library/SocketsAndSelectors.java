// TCP, UDP and Unix-domain sockets on the loopback interface: timeouts, selectors, options and asynchronous close.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.concurrent.*;
import jdk.net.ExtendedSocketOptions;

public class SocketsAndSelectors {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);

    public static void main(String[] args) throws Exception {
        streams();
        selectors();
        datagrams();
        unixDomain();
        closeWhileBlocked();
        virtualAndAsynchronous();
        NetworkInterface loopback = NetworkInterface.getByInetAddress(LOOPBACK);
        System.out.println(loopback.isLoopback() + " " + loopback.isUp() + " " + loopback.getHardwareAddress());
        System.out.println(InetAddress.getByName("localhost").isLoopbackAddress());
    }

    static void fails(Callable<?> action) {
        try {
            System.out.println("wrong: " + action.call());
        } catch (Exception e) {
            System.out.println((e instanceof ExecutionException ? e.getCause() : e).getClass().getName());
        }
    }

    static void streams() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 5, LOOPBACK)) {
            server.setSoTimeout(20);
            fails(server::accept);
            fails(() -> new ServerSocket(server.getLocalPort(), 5, LOOPBACK));
            server.setSoTimeout(0);
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort());
                    Socket peer = server.accept()) {
                System.out.println(peer.getPort() == client.getLocalPort() && peer.getInetAddress().equals(LOOPBACK));
                client.setTcpNoDelay(true);
                client.setSoLinger(true, 3);
                client.setReceiveBufferSize(32768);
                client.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 4);
                System.out.println(client.getTcpNoDelay() + " " + client.getSoLinger() + " " + client.getReceiveBufferSize());
                System.out.println(client.getOption(ExtendedSocketOptions.TCP_KEEPCOUNT));
                client.setSoTimeout(20);
                fails(() -> client.getInputStream().read());
                client.getOutputStream().write("hello".getBytes());
                client.shutdownOutput();
                System.out.println(new String(peer.getInputStream().readAllBytes()));
            }
        }
        // The port is ours, but nothing listens on it.
        try (Socket idle = new Socket()) {
            idle.bind(ANY_PORT);
            fails(() -> new Socket(LOOPBACK, idle.getLocalPort()));
        }
    }

    static void selectors() throws Exception {
        try (Selector selector = Selector.open();
                ServerSocketChannel server = ServerSocketChannel.open().bind(ANY_PORT);
                SocketChannel client = SocketChannel.open()) {
            server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            System.out.println(selector.selectNow() + " " + server.accept() + " " + selector.wakeup().select());
            client.configureBlocking(false);
            client.connect(server.getLocalAddress());
            System.out.println(selector.select());
            selector.selectedKeys().clear();
            try (SocketChannel peer = server.accept()) {
                while (!client.finishConnect()) Thread.yield();
                SelectionKey key = peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
                client.write(new ByteBuffer[] {ByteBuffer.allocate(3), ByteBuffer.allocateDirect(4)});
                System.out.println(selector.select() + " " + key.isReadable());
                ByteBuffer[] parts = {ByteBuffer.allocate(5), ByteBuffer.allocate(5)};
                System.out.println(peer.read(parts) + " " + parts[1].position() + " " + peer.read(parts[1]));
            }
        }
    }

    static void datagrams() throws Exception {
        try (DatagramSocket one = new DatagramSocket(ANY_PORT);
                DatagramChannel other = DatagramChannel.open().bind(ANY_PORT)) {
            one.send(new DatagramPacket("ping".getBytes(), 4, other.getLocalAddress()));
            ByteBuffer buffer = ByteBuffer.allocate(16);
            System.out.println(other.receive(buffer).equals(one.getLocalSocketAddress()) + " " + buffer.position());
            other.connect(one.getLocalSocketAddress()).write(buffer.flip());
            DatagramPacket packet = new DatagramPacket(new byte[2], 2);
            one.receive(packet);
            System.out.println(new String(packet.getData()) + " " + other.disconnect().isConnected());
        }
    }

    static void unixDomain() throws Exception {
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of("local.socket");
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
                SocketChannel client = SocketChannel.open(address);
                SocketChannel peer = server.accept()) {
            client.write(ByteBuffer.allocate(9));
            System.out.println(peer.read(ByteBuffer.allocate(16)) + " " + server.getLocalAddress());
            System.out.println(peer.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(Files.getOwner(address.getPath())));
        }
        Files.delete(address.getPath());
    }

    static void closeWhileBlocked() throws Exception {
        ServerSocket server = new ServerSocket(0, 5, LOOPBACK);
        FutureTask<Socket> accepting = new FutureTask<>(server::accept);
        new Thread(accepting).start();
        Thread.sleep(100);
        server.close();
        fails(accepting::get);

        Pipe pipe = Pipe.open();
        FutureTask<Integer> reading = new FutureTask<>(() -> pipe.source().read(ByteBuffer.allocate(1)));
        Thread reader = new Thread(reading);
        reader.start();
        Thread.sleep(100);
        reader.interrupt();
        fails(reading::get);
    }

    static void virtualAndAsynchronous() throws Exception {
        try (AsynchronousServerSocketChannel server = AsynchronousServerSocketChannel.open().bind(ANY_PORT)) {
            int port = ((InetSocketAddress) server.getLocalAddress()).getPort();
            FutureTask<Integer> client = new FutureTask<>(() -> {
                try (Socket socket = new Socket(LOOPBACK, port)) {
                    return socket.getInputStream().read();
                }
            });
            Thread.startVirtualThread(client);
            try (AsynchronousSocketChannel peer = server.accept().get()) {
                System.out.println(peer.write(ByteBuffer.wrap(new byte[] {42})).get() + " " + client.get());
            }
        }
    }
}
