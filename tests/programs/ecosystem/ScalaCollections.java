// packages: scala-library
// jars: scala-library.jar
// Counts words, and sieves primes lazily, with Scala's immutable collections.
import java.util.function.Function;
import scala.Function1;
import scala.collection.immutable.HashMap;
import scala.collection.immutable.Map;
import scala.collection.immutable.Stream;
import scala.collection.immutable.TreeSet;
import scala.collection.immutable.Vector;
import scala.collection.immutable.VectorBuilder;
import scala.math.BigInt;
import scala.math.Ordering;
import scala.runtime.AbstractFunction1;
import scala.util.Random;

public class ScalaCollections {
    public static void main(String[] args) {
        Random random = new Random(7);
        Map<String, Integer> counts = new HashMap<>();
        TreeSet<String> sorted = new TreeSet<>(Ordering.String$.MODULE$);
        Vector<String> words = new VectorBuilder<String>().result();
        for (int i = 0; i < 3000; i++) {
            String word = Integer.toString(random.nextInt(1 + random.nextInt(900)), 26);
            counts = counts.updated(word, counts.contains(word) ? counts.apply(word) + 1 : 1);
            sorted = sorted.insert(sorted.contains(word) ? word + i : word);
            words = words.appendBack(word);
        }
        System.out.println(counts.size() + " distinct, hash " + counts.hashCode() + ", most often " + counts.apply("0"));
        System.out.println(sorted.range("a", "b").mkString("[", " ", "]"));
        System.out.println(words.drop(2990) + " " + words.groupBy(function(String::length)).apply(1).hashCode());

        Stream<Object> primes = (Stream<Object>) Stream.from(2).filter(function(n -> BigInt.apply((int) n).isProbablePrime(20)));
        System.out.println(primes.slice(200, 210).mkString(" "));
        System.out.println(BigInt.apply(3).pow(300).mod(BigInt.apply("1000000000000000000000007")));
    }

    static <A, B> Function1<A, B> function(Function<A, B> body) {
        return new AbstractFunction1<>() {
            @Override
            public B apply(A argument) {
                return body.apply(argument);
            }
        };
    }
}
