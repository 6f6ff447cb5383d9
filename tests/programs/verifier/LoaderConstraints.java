// Two loaders define one class name differently. Wherever a value of it could cross between them, linking must fail.
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Set;

public class LoaderConstraints {
    public static class Token {}

    public static class Shared {
        public static Token field;

        public static Token make() {
            return null;
        }

        public void take(Token token) {}
    }

    public interface Maker {
        Token create();
    }

    public static class Reader {
        static Object result = Shared.field;
    }

    public static class Caller {
        static Object result = Shared.make();
    }

    public static class Overrider extends Shared {
        @Override
        public void take(Token token) {}
    }

    public static class Implementer implements Maker {
        @Override
        public Token create() {
            return null;
        }
    }

    /** Defines the named classes itself, and leaves the others to its parent. */
    static class Child extends ClassLoader {
        private final Set<String> own;

        Child(String... own) {
            this.own = Set.of(own);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!own.contains(name)) return super.loadClass(name, resolve);
            if (findLoadedClass(name) instanceof Class<?> loaded) return loaded;
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static void main(String[] args) throws ClassNotFoundException {
        String token = Token.class.getName();
        for (String simpleName : new String[] {"Reader", "Caller", "Overrider", "Implementer"}) {
            String user = "LoaderConstraints$" + simpleName;
            System.out.println(simpleName + ", one Token: " + load(new Child(user), user, token));
            System.out.println(simpleName + ", its own Token first: " + load(new Child(user, token), token, user));
            System.out.println(simpleName + ", its own Token last: " + load(new Child(user, token), user, token));
        }
    }

    static String load(ClassLoader loader, String... names) throws ClassNotFoundException {
        for (String name : names) {
            try {
                Class.forName(name, true, loader);
            } catch (LinkageError error) {
                return error.getClass().getName() + " for " + name;
            }
        }
        return "linked";
    }
}
