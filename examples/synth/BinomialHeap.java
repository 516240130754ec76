import java.util.NoSuchElementException;

/** A priority queue in a list of binomial trees, the smallest first and no two of one degree. */
public final class BinomialHeap {
  private static final class Node {
    int key;
    int degree;
    Node parent;
    Node child;
    Node sibling;

    Node(int key) {
      this.key = key;
    }
  }

  private Node trees;

  public boolean isEmpty() {
    return trees == null;
  }

  public void insert(int key) {
    trees = add(trees, new Node(key));
  }

  public int min() {
    return minRoot().key;
  }

  public int removeMin() {
    Node min = minRoot();
    trees = without(trees, min);
    Node child = min.child;
    while (child != null) {
      Node next = child.sibling;
      child.parent = null;
      trees = add(trees, child);
      child = next;
    }
    return min.key;
  }

  /** Puts a smaller key in the place of one, and tells whether that was there. */
  public boolean decrease(int key, int smaller) {
    if (smaller > key) {
      throw new IllegalArgumentException();
    }
    Node n = find(trees, key);
    if (n == null) {
      return false;
    }
    while (n.parent != null && smaller < n.parent.key) {
      n.key = n.parent.key;
      n = n.parent;
    }
    n.key = smaller;
    return true;
  }

  private Node minRoot() {
    if (trees == null) {
      throw new NoSuchElementException();
    }
    Node min = trees;
    for (Node n = trees.sibling; n != null; n = n.sibling) {
      if (n.key < min.key) {
        min = n;
      }
    }
    return min;
  }

  private static Node find(Node n, int key) {
    if (n == null || n.key == key) {
      return n;
    }
    Node below = find(n.child, key);
    return below != null ? below : find(n.sibling, key);
  }

  private static Node without(Node list, Node tree) {
    if (list == tree) {
      return list.sibling;
    }
    list.sibling = without(list.sibling, tree);
    return list;
  }

  /** Adds a tree to a list as one adds a power of two to a number, with carries. */
  private static Node add(Node list, Node tree) {
    if (list == null || tree.degree < list.degree) {
      tree.sibling = list;
      return tree;
    } else if (tree.degree > list.degree) {
      list.sibling = add(list.sibling, tree);
      return list;
    }
    Node rest = list.sibling;
    return add(rest, list.key <= tree.key ? link(list, tree) : link(tree, list));
  }

  private static Node link(Node top, Node below) {
    below.parent = top;
    below.sibling = top.child;
    top.child = below;
    top.degree++;
    return top;
  }
}
