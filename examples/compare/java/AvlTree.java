/** A set of integers in an AVL tree. */
public final class AvlTree {
  private static final class Node {
    int key;
    int height = 1;
    Node left;
    Node right;

    Node(int key) {
      this.key = key;
    }
  }

  private Node root;

  public void insert(int key) {
    root = insert(root, key);
  }

  private static Node insert(Node n, int key) {
    if (n == null) {
      return new Node(key);
    } else if (key < n.key) {
      n.left = insert(n.left, key);
    } else if (key > n.key) {
      n.right = insert(n.right, key);
    }
    return balance(n);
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
      n.right = remove(n.right, key);
    } else if (n.left == null || n.right == null) {
      return n.left == null ? n.right : n.left;
    } else {
      Node next = n.right;
      while (next.left != null) {
        next = next.left;
      }
      n.key = next.key;
      n.right = remove(n.right, next.key);
    }
    return balance(n);
  }

  public boolean contains(int key) {
    Node n = root;
    while (n != null && n.key != key) {
      n = key < n.key ? n.left : n.right;
    }
    return n != null;
  }

  private static int height(Node n) {
    return n == null ? 0 : n.height;
  }

  private static int lean(Node n) {
    return height(n.left) - height(n.right);
  }

  private static Node measure(Node n) {
    n.height = 1 + Math.max(height(n.left), height(n.right));
    return n;
  }

  private static Node balance(Node n) {
    if (lean(n) > 1) {
      n.left = lean(n.left) < 0 ? rotateLeft(n.left) : n.left;
      return rotateRight(n);
    } else if (lean(n) < -1) {
      n.right = lean(n.right) > 0 ? rotateRight(n.right) : n.right;
      return rotateLeft(n);
    }
    return measure(n);
  }

  private static Node rotateLeft(Node n) {
    Node top = n.right;
    n.right = top.left;
    top.left = measure(n);
    return measure(top);
  }

  private static Node rotateRight(Node n) {
    Node top = n.left;
    n.left = top.right;
    top.right = measure(n);
    return measure(top);
  }
}
