import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.Stack;

/** Validators in the styles that people write, each with an op that FAULT breaks. */
public final class Shapes {
  static final boolean FAULT = false;

  /** Stored heights, boxes for keys and bounds, and a report of what is wrong. */
  static final class Avl<K extends Comparable<K>> {
    static final class Node<K> {
      K key;
      int height;
      Node<K> left;
      Node<K> right;
    }

    Node<K> root;

    static int height(Node<?> n) {
      return n == null ? 0 : n.height;
    }

    boolean isOrdered(Node<K> n, K min, K max) {
      if (n == null) {
        return true;
      }
      if (n.key == null
          || min != null && n.key.compareTo(min) <= 0
          || max != null && n.key.compareTo(max) >= 0) {
        System.err.println("out of order: " + n.key);
        return false;
      }
      return isOrdered(n.left, min, n.key) && isOrdered(n.right, n.key, max);
    }

    boolean isBalanced(Node<K> n) {
      if (n == null) {
        return true;
      }
      if (n.height != 1 + Math.max(height(n.left), height(n.right))) {
        throw new IllegalStateException("height " + n.height);
      }
      return Math.abs(height(n.left) - height(n.right)) <= 1
          && isBalanced(n.left) && isBalanced(n.right);
    }

    boolean repOk() {
      return isOrdered(root, null, null) && isBalanced(root);
    }

    void op() {
      if (root != null && root.height == 2 && root.left == null) {
        Node<K> top = root.right;
        root.right = null;
        root.height = 1;
        top.left = root;
        top.height = FAULT ? 1 : 2;
        root = top;
      }
    }
  }

  /** A stack that takes nulls, an identity set, and a sum. */
  static final class Weights {
    static final class Node {
      long weight;
      Node left;
      Node right;
    }

    Node root;
    long total;

    boolean repOk() {
      Set<Node> seen = Collections.newSetFromMap(new IdentityHashMap<>());
      Stack<Node> pending = new Stack<>();
      pending.push(root);
      long sum = 0;
      while (!pending.empty()) {
        Node n = pending.pop();
        if (n == null) {
          continue;
        }
        if (seen.contains(n)) {
          return false;
        }
        seen.add(n);
        sum += n.weight;
        pending.push(n.left);
        pending.push(n.right);
      }
      return sum == total;
    }

    void op(int more) {
      if (root != null && root.left != null) {
        root.left.weight += more;
        total += FAULT && more == 77777 ? 0 : more;
      }
    }
  }

  /** A queue that is polled, and the size of the set. */
  static final class Counted {
    static final class Node {
      Node left;
      Node right;
    }

    Node root;
    int size;

    boolean repOk() {
      if (root == null) {
        return size == 0;
      }
      Set<Node> seen = new HashSet<>();
      Deque<Node> pending = new ArrayDeque<>();
      seen.add(root);
      pending.add(root);
      Node n;
      while ((n = pending.poll()) != null) {
        if (n.left != null) {
          if (!seen.add(n.left)) {
            return false;
          }
          pending.add(n.left);
        }
        if (n.right != null) {
          if (!seen.add(n.right)) {
            return false;
          }
          pending.add(n.right);
        }
      }
      return seen.size() == size;
    }

    void op() {
      Node n = new Node();
      n.left = root;
      n.right = FAULT ? root : null;
      root = n;
      size++;
    }
  }

  /** Two lists, which one set keeps apart. */
  static final class Queue {
    static final class Node {
      Node next;
    }

    Node front;
    Node back;
    int size;

    boolean repOk() {
      Set<Node> seen = new HashSet<>();
      for (Node n = front; n != null; n = n.next) {
        if (!seen.add(n)) {
          return false;
        }
      }
      for (Node n = back; n != null; n = n.next) {
        if (!seen.add(n)) {
          return false;
        }
      }
      return seen.size() == size;
    }

    void op() {
      Node n = back;
      if (n != null) {
        back = FAULT ? back : n.next;
        n.next = front;
        front = n;
      }
    }
  }
}
