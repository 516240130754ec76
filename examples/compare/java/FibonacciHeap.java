import java.util.NoSuchElementException;

/** A Fibonacci heap without decrease-key. Inserting adds a root; extracting links the trees. */
public final class FibonacciHeap {
  private static final int MAX_DEGREE = 32;

  private static final class Node {
    Node parent;
    Node child;
    Node left;
    Node right;
    int key;
    int degree;
  }

  private Node first; // of the ring of roots
  private Node least; // the first root that has the least key

  public void insert(int key) {
    Node n = new Node();
    n.key = key;
    addRoot(n);
  }

  public int extract() {
    Node taken = least;
    if (taken == null) {
      throw new NoSuchElementException();
    }
    Node[] byDegree = new Node[MAX_DEGREE];
    gather(byDegree, first, taken);
    gather(byDegree, taken.child, null);
    first = null;
    least = null;
    for (int degree = MAX_DEGREE - 1; degree >= 0; degree--) {
      if (byDegree[degree] != null) {
        addRoot(byDegree[degree]);
      }
    }
    return taken.key;
  }

  /** Gives the ring, with a node at its end. */
  private static Node append(Node ring, Node n) {
    Node head = ring == null ? n : ring;
    n.left = ring == null ? n : ring.left;
    n.right = head;
    n.left.right = n;
    head.left = n;
    return head;
  }

  private void addRoot(Node n) {
    n.parent = null;
    first = append(first, n);
    if (least == null || n.key < least.key) {
      least = n;
    }
  }

  private static Node link(Node older, Node newer) {
    Node top = newer.key < older.key ? newer : older;
    Node below = top == older ? newer : older;
    below.parent = top;
    top.child = append(top.child, below);
    top.degree++;
    return top;
  }

  /** Links each tree of a ring, except one, with those of its degree. */
  private static void gather(Node[] byDegree, Node ring, Node skipped) {
    if (ring != null) {
      ring.left.right = null;
    }
    for (Node next = ring; next != null; ) {
      Node n = next;
      next = next.right;
      if (n == skipped) {
        continue;
      }
      while (byDegree[n.degree] != null) {
        Node older = byDegree[n.degree];
        byDegree[n.degree] = null;
        n = link(older, n);
      }
      byDegree[n.degree] = n;
    }
  }
}
