import java.util.ArrayList;

// Each goal is a line whose comment has its method, the verdict, and any further options.
public class Goals {
  static class Node {
    private int key;
    Node next;

    int depth() {
      if (next == null && key == 41) {
        return 1; // chain 0
      }
      return next == null ? 0 : 1 + next.depth();
    }
  }

  private Node head;
  private long total;

  int chain(Node other) {
    if (head != null && head.next == other && other != null && total == 1L << 40) {
      return head.depth();
    }
    if (other == head && head != null && other.key != head.key) {
      return 2; // chain 1
    }
    return 0;
  }

  static int arrays(int[] a, int i) {
    try {
      if (a.length == 300 && a[i] == 77 && i > 250) {
        return 1; // arrays 0
      }
    } catch (ArrayIndexOutOfBoundsException outside) {
      return 2; // arrays 0
    }
    return 0;
  }

  static int wraps(int x, int n) {
    ArrayList<Integer> list = new ArrayList<>();
    for (int i = 0; i < n; i++) {
      list.add(x + i); // wraps 0 --times 12
    }
    if (x + 1 < x) {
      return 1; // wraps 0
    }
    return 0;
  }
}
