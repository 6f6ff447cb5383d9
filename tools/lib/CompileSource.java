import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/**
 * Takes {@code SOURCE FOLDER [JAVAC-OPTIONS]}, compiles the source into the folder, and prints the class that
 * {@code java SOURCE} would run. Other sources of the same tree are compiled as the program needs them.
 */
final class CompileSource {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

    public static void main(String[] args) throws IOException {
        Path source = Path.of(args[0]).toAbsolutePath();
        var files = JAVAC.getStandardFileManager(null, null, null).getJavaFileObjects(source);
        // The compilation below reports any errors.
        var parser = (JavacTask) JAVAC.getTask(null, null, diagnostic -> {}, null, null, files);
        CompilationUnitTree unit = parser.parse().iterator().next();

        String prefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
        Path root = source.getParent();
        Path packageFolder = Path.of(prefix.replace('.', '/'));
        if (root.endsWith(packageFolder)) {
            for (Path ignored : packageFolder) root = root.getParent();
        }

        Files.createDirectories(Path.of(args[1]));
        var options = new ArrayList<>(List.of(args).subList(2, args.length));
        options.addAll(List.of("-proc:none", "-Xprefer:source", "-sourcepath", root.toString(), "-d", args[1]));
        if (!JAVAC.getTask(null, null, null, options, null, files).call()) System.exit(1);
        System.out.println(prefix + mainClass(unit, source.getFileName().toString().replaceFirst("\\.java$", "")));
    }

    /** The first class if it has a main method, and otherwise the one named after the file. */
    private static String mainClass(CompilationUnitTree unit, String fileStem) {
        return unit.getTypeDecls().stream()
                .filter(ClassTree.class::isInstance)
                .map(ClassTree.class::cast)
                .findFirst()
                .filter(first -> first.getMembers().stream().anyMatch(
                        member -> member instanceof MethodTree method && method.getName().contentEquals("main")))
                .map(first -> first.getSimpleName().toString())
                .orElse(fileStem);
    }
}
