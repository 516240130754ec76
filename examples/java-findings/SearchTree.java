/** A set in an unbalanced search tree. {@link #remove} has a fault. */
public class SearchTree {
  private Node root;

  private static final class Node {
    int key;
    Node left;
    Node right;
  }

  public void add(int key) {
    root = add(root, key);
  }

  private static Node add(Node n, int key) {
    if (n == null) {
      Node leaf = new Node();
      leaf.key = key;
      return leaf;
    } else if (key < n.key) {
      n.left = add(n.left, key);
    } else if (key > n.key) {
      n.right = add(n.right, key);
    }
    return n;
  }

  public void remove(int key) {
    root = remove(root, key);
  }

  private static Node remove(Node n, int key) {
    if (n == null) {
      return null;
    } else if (key < n.key) {
      n.left = remove(n.left, key);
    } else if (key > n.key) {
      remove(n.right, key);
    } else if (n.left == null || n.right == null) {
      return n.left == null ? n.right : n.left;
    } else {
      Node least = n.right;
      while (least.left != null) {
        least = least.left;
      }
      n.key = least.key;
      n.right = remove(n.right, least.key);
    }
    return n;
  }

  /** Whether the keys are in order. No node can then be met twice. */
  boolean repOk() {
    return isBetween(root, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  private static boolean isBetween(Node n, long lo, long hi) {
    return n == null
        || lo < n.key
            && n.key < hi
            && isBetween(n.left, lo, n.key)
            && isBetween(n.right, n.key, hi);
  }
}
