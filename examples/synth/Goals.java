/** Search trees to ask `synth` for. The graph that it saves for one goal serves the next. */
final class Goals {
  private Goals() {}

  /** Five keys on a path that turns at each step. */
  static boolean isZigzag(SearchTree tree) {
    return tree.root.left.right.left.right != null;
  }

  /** Five keys, with both children of the root leaning inwards. */
  static boolean isValley(SearchTree tree) {
    return tree.root.left.right != null && tree.root.right.left != null;
  }

  /** Four keys, of which the root's is the sum of the others. */
  static boolean isSum(SearchTree tree) {
    SearchTree.Node n = tree.root;
    return n.key == n.left.key + n.right.key + n.right.left.key;
  }
}
