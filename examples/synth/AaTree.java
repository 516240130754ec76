/** A set of integers in an AA tree: only a right child may be on its parent's level. */
public final class AaTree {
  static final class Node {
    int key;
    int level = 1;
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
    return split(skew(n));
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
    } else {
      Node next = n.right;
      while (next.left != null) {
        next = next.left;
      }
      n.key = next.key;
      n.right = remove(n.right, next.key);
    }
    return lower(n);
  }

  /** Brings a node down to just above its lower child, and mends the level that it joins. */
  private static Node lower(Node n) {
    int level = 1 + Math.min(level(n.left), level(n.right));
    if (level == n.level) {
      return n;
    }
    n.level = level;
    if (level(n.right) > level) {
      n.right.level = level;
    }
    Node top = skew(n);
    top.right = skew(top.right);
    top.right.right = skew(top.right.right);
    top = split(top);
    top.right = split(top.right);
    return top;
  }

  static int level(Node n) {
    return n == null ? 0 : n.level;
  }

  /** Turns a left child on the same level into the parent. */
  private static Node skew(Node n) {
    if (n == null || level(n.left) != n.level) {
      return n;
    }
    Node top = n.left;
    n.left = top.right;
    top.right = n;
    return top;
  }

  /** Lifts the middle one of three nodes on a level. */
  private static Node split(Node n) {
    if (n.right == null || level(n.right.right) != n.level) {
      return n;
    }
    Node top = n.right;
    n.right = top.left;
    top.left = n;
    top.level++;
    return top;
  }
}
