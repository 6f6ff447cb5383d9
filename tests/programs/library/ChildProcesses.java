// Child processes: pipes, redirection, environment, exit codes, handles and failures to start. Also Java's signal handlers.
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

public class ChildProcesses {
    static ProcessBuilder shell(String script) {
        return new ProcessBuilder("sh", "-c", script);
    }

    static void show(Process process) throws Exception {
        String output = new String(process.getInputStream().readAllBytes()).strip();
        String errors = new String(process.getErrorStream().readAllBytes()).strip();
        System.out.println("[" + output + "] [" + errors + "] " + process.waitFor());
    }

    public static void main(String[] args) throws Exception {
        show(shell("echo out; echo err >&2; exit 3").start());
        show(shell("echo out; echo err >&2").redirectErrorStream(true).start());
        show(new ProcessBuilder("printf", "<%s>", "", "a b").start());

        ProcessBuilder configured = shell("echo $GREETING ${HOME:-none} ${PWD##*/}");
        configured.environment().clear();
        configured.environment().put("GREETING", "a=b");
        show(configured.directory(Files.createDirectory(Path.of("a folder")).toFile()).start());

        Process sorter = new ProcessBuilder("sort").redirectOutput(new File("sorted.txt")).start();
        try (Writer input = sorter.outputWriter()) {
            input.write("b\na\n");
        }
        System.out.println(sorter.waitFor() + " " + Files.readAllLines(Path.of("sorted.txt")));
        show(ProcessBuilder.startPipeline(List.of(shell("echo abc"), new ProcessBuilder("tr", "a-c", "A-C"))).get(1));

        File script = Files.writeString(Path.of("script"), "echo without a first line $1").toFile();
        script.setExecutable(true);
        show(new ProcessBuilder("./script", "too").start());
        try {
            new ProcessBuilder("./missing").start();
        } catch (IOException e) {
            System.out.println(e.getMessage());
        }

        Process waiting = new ProcessBuilder("cat").start();
        ProcessHandle handle = waiting.toHandle();
        System.out.println(waiting.waitFor(20, TimeUnit.MILLISECONDS) + " " + handle.isAlive());
        System.out.println(handle.parent().get().equals(ProcessHandle.current()));
        System.out.println(ProcessHandle.current().children().toList().contains(handle));
        System.out.println(handle.info().command().get().endsWith("/cat") + " " + handle.destroy());
        System.out.println(waiting.onExit().get().exitValue() + " " + handle.isAlive());

        CompletableFuture<String> received = new CompletableFuture<>();
        sun.misc.Signal.handle(new sun.misc.Signal("USR1"), signal -> received.complete(signal.getName()));
        sun.misc.Signal.raise(new sun.misc.Signal("USR1"));
        System.out.println(received.get());
    }
}
