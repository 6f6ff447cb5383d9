/** Has the shortest kind of main method. */
class InstanceMain {
    void main() {
        System.out.println("instance main");
    }
}
