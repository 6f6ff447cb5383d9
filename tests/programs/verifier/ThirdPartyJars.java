// packages: libgoogle-gson-java junit4 libhamcrest-java librhino-java libcommons-math3-java libjorbis-java
// packages: libxz-java libjzlib-java scala-library libclojure-java libhsqldb-java libguava-java libjsoup-java
// packages: libbcprov-java
// jars: gson.jar junit4.jar hamcrest.jar js.jar commons-math3.jar jorbis.jar jogg.jar xz.jar jzlib.jar
// jars: scala-library.jar clojure-*.jar hsqldb.jar guava.jar jsoup.jar bcprov.jar
// Links, and so verifies, every class of the jars on the class path.
import java.io.File;
import java.io.IOException;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

public class ThirdPartyJars {
    public static void main(String[] args) throws IOException, ClassNotFoundException {
        for (String path : System.getProperty("java.class.path").split(File.pathSeparator)) {
            if (!path.endsWith(".jar")) continue;
            int linked = 0;
            try (JarFile jar = new JarFile(path)) {
                for (JarEntry entry : Collections.list(jar.entries())) {
                    String name = entry.getName().replace('/', '.');
                    // A hyphen marks module descriptors and the versions of a multi-release jar.
                    if (name.endsWith(".class") && !name.contains("-") && links(name.substring(0, name.length() - 6))) linked++;
                }
            }
            System.out.println(new File(path).getName() + ": " + linked + " classes");
        }
    }

    static boolean links(String name) throws ClassNotFoundException {
        try {
            // Reflecting on a class's constructors links it without running its initializer.
            Class.forName(name, false, ThirdPartyJars.class.getClassLoader()).getDeclaredConstructors();
            return true;
        } catch (LinkageError error) {
            System.out.println(name + ": " + error.getClass().getName());
            return false;
        }
    }
}
