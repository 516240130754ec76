public class AvlSet {
  static final class Node {
    int key;
    int height;
    Node left;
    Node right;
  }

  private Node root;

  private static int height(Node n) {
    return n == null ? -1 : n.height;
  }

  private static Node measured(Node n) {
    n.height = 1 + Math.max(height(n.left), height(n.right));
    return n;
  }

  private static Node turnRight(Node n) {
    Node top = n.left;
    n.left = top.right;
    top.right = measured(n);
    return measured(top);
  }

  private static Node turnLeft(Node n) {
    Node top = n.right;
    n.right = top.left;
    top.left = measured(n);
    return measured(top);
  }

  private static Node with(Node n, int key) {
    if (n == null) {
      n = new Node();
      n.key = key;
    } else if (key < n.key) {
      n.left = with(n.left, key);
    } else if (key > n.key) {
      n.right = with(n.right, key);
    }
    if (height(n.left) > height(n.right) + 1) {
      n.left = key > n.left.key ? turnLeft(n.left) : n.left;
      return turnRight(n);
    } else if (height(n.right) > height(n.left) + 1) {
      n.right = key < n.right.key ? turnRight(n.right) : n.right;
      return turnLeft(n);
    }
    return measured(n);
  }

  public void insert(int key) {
    root = with(root, key);
  }

  public boolean contains(int key) {
    Node n = root;
    while (n != null && n.key != key) {
      n = key < n.key ? n.left : n.right;
    }
    return n != null;
  }
}
