package greeter;

/** Prints its module, and whether java.lang is open to it. */
public class Main {
    public static void main(String[] args) {
        Module own = Main.class.getModule();
        System.out.println(own.getName());
        System.out.println(Object.class.getModule().isOpen("java.lang", own));
    }
}
