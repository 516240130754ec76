package demo;

public class Tree {
  static class Node {
    Node left, right;
    int key;
  }

  Node root;
  int size;

  public void add(int key) {
    root = add(root, key);
  }

  private Node add(Node n, int key) {
    if (n == null) {
      n = new Node();
      n.key = key;
      size++;
    } else if (key < n.key) {
      n.left = add(n.left, key);
    } else if (key > n.key) {
      n.right = add(n.right, key);
    }
    return n;
  }

  boolean repOk() {
    return isBetween(root, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  private static boolean isBetween(Node n, long lo, long hi) {
    return n == null
        || lo < n.key && n.key < hi && isBetween(n.left, lo, n.key) && isBetween(n.right, n.key, hi);
  }
}
