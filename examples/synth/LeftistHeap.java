import java.util.NoSuchElementException;

/** A priority queue in a tree whose shortest way down is always to the right. */
public final class LeftistHeap {
  private static final class Node {
    final int key;
    int rank = 1;
    Node left;
    Node right;

    Node(int key) {
      this.key = key;
    }
  }

  private Node root;

  public boolean isEmpty() {
    return root == null;
  }

  public void insert(int key) {
    root = merge(root, new Node(key));
  }

  public int min() {
    if (root == null) {
      throw new NoSuchElementException();
    }
    return root.key;
  }

  public int removeMin() {
    int min = min();
    root = merge(root.left, root.right);
    return min;
  }

  /** Takes all the keys of another heap, and leaves it empty. */
  public void merge(LeftistHeap other) {
    if (other != this) {
      root = merge(root, other.root);
      other.root = null;
    }
  }

  private static Node merge(Node a, Node b) {
    if (a == null) {
      return b;
    } else if (b == null) {
      return a;
    } else if (b.key < a.key) {
      return merge(b, a);
    }
    Node merged = merge(a.right, b);
    if (rank(a.left) < merged.rank) {
      a.right = a.left;
      a.left = merged;
    } else {
      a.right = merged;
    }
    a.rank = 1 + rank(a.right);
    return a;
  }

  private static int rank(Node n) {
    return n == null ? 0 : n.rank;
  }
}
