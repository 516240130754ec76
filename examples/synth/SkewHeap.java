import java.util.NoSuchElementException;

/** A priority queue in a tree that swaps the children of each node that a merge passes. */
public final class SkewHeap {
  private static final class Node {
    final int key;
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

  public boolean contains(int key) {
    return contains(root, key);
  }

  private static boolean contains(Node n, int key) {
    if (n == null || key < n.key) {
      return false;
    }
    return key == n.key || contains(n.left, key) || contains(n.right, key);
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
    a.right = a.left;
    a.left = merged;
    return a;
  }
}
