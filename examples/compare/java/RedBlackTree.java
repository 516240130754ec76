import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/** A set of integers in a red-black tree whose root is black. */
public final class RedBlackTree {
  private static final class Node {
    int key;
    boolean red = true;
    Node parent;
    Node left;
    Node right;

    Node child(boolean onLeft) {
      return onLeft ? left : right;
    }

    void adopt(boolean onLeft, Node child) {
      if (onLeft) {
        left = child;
      } else {
        right = child;
      }
      if (child != null) {
        child.parent = this;
      }
    }
  }

  private Node root;

  public void insert(int key) {
    Node parent = null;
    for (Node at = root; at != null; at = at.child(key < at.key)) {
      if (at.key == key) {
        return;
      }
      parent = at;
    }
    Node n = new Node();
    n.key = key;
    if (parent == null) {
      root = n;
    } else {
      parent.adopt(key < parent.key, n);
    }
    // A red parent is not the root, so it has a parent too.
    while (isRed(n.parent)) {
      Node above = n.parent.parent;
      boolean onLeft = n.parent == above.left;
      above.red = true;
      if (isRed(above.child(!onLeft))) {
        above.left.red = false;
        above.right.red = false;
        n = above;
      } else {
        if (n != n.parent.child(onLeft)) {
          raise(n);
        }
        above.child(onLeft).red = false;
        raise(above.child(onLeft));
        break;
      }
    }
    root.red = false;
  }

  public void remove(int key) {
    Node n = root;
    while (n != null && n.key != key) {
      n = n.child(key < n.key);
    }
    if (n == null) {
      return;
    } else if (n.left != null && n.right != null) {
      Node next = n.right;
      while (next.left != null) {
        next = next.left;
      }
      n.key = next.key;
      n = next;
    }
    Node child = n.child(n.left != null);
    if (child != null) {
      child.red = false;
    } else {
      shorten(n);
    }
    replace(n, child);
  }

  /** Rebalances the tree for the loss of a leaf that is still in it. */
  private void shorten(Node leaf) {
    Node n = leaf;
    while (n != root && !n.red) {
      Node parent = n.parent;
      boolean onLeft = n == parent.left;
      Node sibling = parent.child(!onLeft);
      if (sibling.red) {
        sibling.red = false;
        parent.red = true;
        raise(sibling);
      } else if (isRed(sibling.child(!onLeft))) {
        sibling.red = parent.red;
        parent.red = false;
        sibling.child(!onLeft).red = false;
        raise(sibling);
        return;
      } else if (isRed(sibling.child(onLeft))) {
        sibling.red = true;
        sibling.child(onLeft).red = false;
        raise(sibling.child(onLeft));
      } else {
        sibling.red = true;
        n = parent;
      }
    }
    n.red = false;
  }

  private static boolean isRed(Node n) {
    return n != null && n.red;
  }

  /** Rotates a node above its parent. */
  private void raise(Node n) {
    Node parent = n.parent;
    boolean onLeft = n == parent.left;
    replace(parent, n);
    parent.adopt(onLeft, n.child(!onLeft));
    n.adopt(!onLeft, parent);
  }

  private void replace(Node old, Node n) {
    if (old.parent != null) {
      old.parent.adopt(old == old.parent.left, n);
      return;
    }
    root = n;
    if (n != null) {
      n.parent = null;
    }
  }

  boolean repOk() {
    Set<Node> seen = new HashSet<>();
    Deque<Node> pending = new ArrayDeque<>();
    if (root != null) {
      if (root.red || root.parent != null) {
        return false;
      }
      seen.add(root);
      pending.add(root);
    }
    while (!pending.isEmpty()) {
      Node n = pending.remove();
      for (Node child : new Node[] {n.left, n.right}) {
        if (child != null) {
          if (!seen.add(child) || child.parent != n || n.red && child.red) {
            return false;
          }
          pending.add(child);
        }
      }
    }
    return blackHeight(root) >= 0 && isBetween(root, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  /** Negative if two ways down differ. */
  private static int blackHeight(Node n) {
    if (n == null) {
      return 0;
    }
    int left = blackHeight(n.left);
    return left < 0 || left != blackHeight(n.right) ? -1 : left + (n.red ? 0 : 1);
  }

  private static boolean isBetween(Node n, long lo, long hi) {
    return n == null
        || lo < n.key && n.key < hi
            && isBetween(n.left, lo, n.key) && isBetween(n.right, n.key, hi);
  }
}
