import java.util.ArrayList;
import java.util.List;

class Chain {
  Chain next;
  int key;

  static void exits(Chain n) {
    if (n != null) System.exit(0);
  }

  static void halts(Chain n) {
    if (n != null && n.next != null) Runtime.getRuntime().halt(0);
  }

  static void asserts(Chain n) {
    System.out.println("noise");
    System.err.println("about to assert");
    assert n == null || n.next == null : "too long";
  }

  static int trips(Chain n) {
    return n == null ? 0 : 1 / n.key;
  }

  static void spins(Chain n) {
    for (Chain at = n; at != null; at = n) at.key++;
  }

  static void sleeps(Chain n) throws InterruptedException {
    if (n != null) Thread.sleep(60_000);
  }

  static int recurs(Chain n) {
    return n == null ? 0 : 1 + recurs(n);
  }

  static void hoards(Chain n) {
    List<long[]> hoard = new ArrayList<>();
    while (n != null) hoard.add(new long[1 << 30]);
  }

  static int talks(Chain n) throws Exception {
    new java.io.FileOutputStream(java.io.FileDescriptor.out).write(new byte[64]);
    Thread helper = new Thread(() -> System.out.println("from a thread"));
    helper.start();
    helper.join();
    Thread.currentThread().interrupt();
    return System.in.read();
  }
}
