package demo;

/** Prints what the launcher gave it. */
public class Echo {
    public static void main(String[] args) {
        for (String argument : args) System.out.println("argument: ".concat(argument));
        System.out.println("greeting: ".concat(System.getProperty("greeting", "none")));
        System.out.println("edition: ".concat(Edition.name()));
        System.out.println(Echo.class.desiredAssertionStatus() ? "assertions on" : "assertions off");
        System.exit(Integer.getInteger("status", 0));
    }
}
