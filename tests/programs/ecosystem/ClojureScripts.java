// packages: libclojure-java libspec-alpha-clojure libcore-specs-alpha-clojure
// jars: clojure-*.jar spec.alpha.jar core.specs.alpha.jar
// Boots Clojure, which compiles each form to a class: macros, protocols, lazy sequences and transactions.
import clojure.java.api.Clojure;

public class ClojureScripts {
    public static void main(String[] args) {
        System.setProperty("clojure.spec.skip-macros", "true");
        Clojure.var("clojure.core", "load-string").invoke("""
                (defprotocol Shape (area [this]))
                (defrecord Square [side] Shape (area [_] (* side side)))
                (defmacro twice [form] `(do ~form ~form))
                (def fibonacci (lazy-cat [0N 1N] (map + fibonacci (rest fibonacci))))
                (println (nth fibonacci 200) (reduce + (map #(area (->Square (/ 1 %))) (range 1 20))))
                (println (into (sorted-map) (frequencies (re-seq #"\\w+" "the cat and the hat and the bat"))))
                (let [account (ref 0)]
                  (run! deref (doall (repeatedly 4 #(future (dotimes [_ 100] (twice (dosync (alter account inc))))))))
                  (println @account (transduce (comp (filter odd?) (map #(* % %))) + (range 10000))))
                (shutdown-agents)
                (flush)
                """);
    }
}
