/** What must hold of three of the trees after any calls, for `verify --invariant`. */
final class Invariants {
  private Invariants() {}

  static boolean isOrdered(SearchTree tree) {
    return isOrdered(tree.root, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  private static boolean isOrdered(SearchTree.Node n, long lo, long hi) {
    return n == null
        || lo < n.key && n.key < hi
            && isOrdered(n.left, lo, n.key) && isOrdered(n.right, n.key, hi);
  }

  static boolean isAvl(ParentAvlTree tree) {
    return isAvl(tree.root, null, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  private static boolean isAvl(ParentAvlTree.Node n, ParentAvlTree.Node parent, long lo, long hi) {
    if (n == null) {
      return true;
    }
    int left = ParentAvlTree.height(n.left);
    int right = ParentAvlTree.height(n.right);
    return n.parent == parent && lo < n.key && n.key < hi
        && n.height == 1 + Math.max(left, right) && Math.abs(left - right) <= 1
        && isAvl(n.left, n, lo, n.key) && isAvl(n.right, n, n.key, hi);
  }

  static boolean isAa(AaTree tree) {
    return isAa(tree.root, Long.MIN_VALUE, Long.MAX_VALUE);
  }

  private static boolean isAa(AaTree.Node n, long lo, long hi) {
    if (n == null) {
      return true;
    }
    int right = AaTree.level(n.right);
    return lo < n.key && n.key < hi
        && AaTree.level(n.left) == n.level - 1
        && (right == n.level - 1 || right == n.level && AaTree.level(n.right.right) < n.level)
        && isAa(n.left, lo, n.key) && isAa(n.right, n.key, hi);
  }
}
