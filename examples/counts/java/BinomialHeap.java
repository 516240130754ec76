import java.util.LinkedHashSet;
import java.util.Set;

/** Heap-ordered binomial trees of ascending degrees. */
public class BinomialHeap {
    static class Node {
        Node parent;
        Node child;
        Node sibling;
        int degree;
        int key;
    }

    private Node first;

    boolean repOk() {
        Set<Node> seen = new LinkedHashSet<>();
        int above = -1;
        for (Node node = first; node != null; node = node.sibling) {
            if (!seen.add(node) || node.parent != null || node.degree <= above
                    || !hasChildren(node, seen)) {
                return false;
            }
            above = node.degree;
        }
        for (Node node : seen) {
            if (node.key < (node.parent == null ? Integer.MIN_VALUE : node.parent.key)) {
                return false;
            }
        }
        return true;
    }

    /** Their degrees fall to 0. */
    private static boolean hasChildren(Node parent, Set<Node> seen) {
        Node node = parent.child;
        for (int degree = parent.degree - 1; degree >= 0; degree--) {
            if (node == null || !seen.add(node) || node.parent != parent || node.degree != degree
                    || !hasChildren(node, seen)) {
                return false;
            }
            node = node.sibling;
        }
        return node == null;
    }
}
