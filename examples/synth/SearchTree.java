import java.util.NoSuchElementException;

/** A set of integers in a search tree that is never rebalanced. */
public final class SearchTree {
  static final class Node {
    int key;
    Node left;
    Node right;

    Node(int key) {
      this.key = key;
    }
  }

  Node root;

  public boolean isEmpty() {
    return root == null;
  }

  public boolean contains(int key) {
    Node n = root;
    while (n != null && n.key != key) {
      n = key < n.key ? n.left : n.right;
    }
    return n != null;
  }

  public int min() {
    if (root == null) {
      throw new NoSuchElementException();
    }
    return min(root);
  }

  private static int min(Node n) {
    return n.left == null ? n.key : min(n.left);
  }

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
      n.right = remove(n.right, key);
    } else if (n.left == null) {
      return n.right;
    } else if (n.right == null) {
      return n.left;
    } else {
      n.key = min(n.right);
      n.right = remove(n.right, n.key);
    }
    return n;
  }
}
