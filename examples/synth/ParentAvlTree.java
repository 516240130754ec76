import java.util.NoSuchElementException;

/** A set of integers in an AVL tree that is rebalanced by a walk up its parent links. */
public final class ParentAvlTree {
  static final class Node {
    int key;
    int height = 1;
    Node parent;
    Node left;
    Node right;

    Node(int key, Node parent) {
      this.key = key;
      this.parent = parent;
    }
  }

  Node root;

  public boolean add(int key) {
    Node parent = null;
    for (Node at = root; at != null; at = key < at.key ? at.left : at.right) {
      if (at.key == key) {
        return false;
      }
      parent = at;
    }
    Node n = new Node(key, parent);
    if (parent == null) {
      root = n;
    } else if (key < parent.key) {
      parent.left = n;
    } else {
      parent.right = n;
    }
    rebalance(parent);
    return true;
  }

  public boolean remove(int key) {
    Node n = find(key);
    if (n == null) {
      return false;
    } else if (n.left != null && n.right != null) {
      Node next = leftmost(n.right);
      n.key = next.key;
      n = next;
    }
    replace(n, n.left != null ? n.left : n.right);
    rebalance(n.parent);
    return true;
  }

  public boolean contains(int key) {
    return find(key) != null;
  }

  public int first() {
    if (root == null) {
      throw new NoSuchElementException();
    }
    return leftmost(root).key;
  }

  private Node find(int key) {
    Node n = root;
    while (n != null && n.key != key) {
      n = key < n.key ? n.left : n.right;
    }
    return n;
  }

  private static Node leftmost(Node top) {
    Node n = top;
    while (n.left != null) {
      n = n.left;
    }
    return n;
  }

  private void rebalance(Node lowest) {
    for (Node n = lowest; n != null; n = n.parent) {
      measure(n);
      if (lean(n) > 1) {
        if (lean(n.left) < 0) {
          raise(n.left.right);
        }
        raise(n.left);
      } else if (lean(n) < -1) {
        if (lean(n.right) > 0) {
          raise(n.right.left);
        }
        raise(n.right);
      }
    }
  }

  /** Rotates a node above its parent. */
  private void raise(Node n) {
    Node parent = n.parent;
    replace(parent, n);
    Node inner;
    if (n == parent.left) {
      inner = n.right;
      parent.left = inner;
      n.right = parent;
    } else {
      inner = n.left;
      parent.right = inner;
      n.left = parent;
    }
    if (inner != null) {
      inner.parent = parent;
    }
    parent.parent = n;
    measure(parent);
    measure(n);
  }

  private void replace(Node old, Node n) {
    if (old.parent == null) {
      root = n;
    } else if (old == old.parent.left) {
      old.parent.left = n;
    } else {
      old.parent.right = n;
    }
    if (n != null) {
      n.parent = old.parent;
    }
  }

  static int height(Node n) {
    return n == null ? 0 : n.height;
  }

  private static int lean(Node n) {
    return height(n.left) - height(n.right);
  }

  private static void measure(Node n) {
    n.height = 1 + Math.max(height(n.left), height(n.right));
  }
}
