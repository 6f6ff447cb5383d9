package demo;

/** A class that a multi-release jar holds in two versions. */
public class Edition {
    public static String name() {
        return "for Java 8";
    }
}
