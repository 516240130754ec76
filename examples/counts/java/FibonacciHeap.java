import java.util.ArrayList;
import java.util.List;

/** A heap-ordered forest in rings of siblings. */
public class FibonacciHeap {
    static class Node {
        Node parent;
        Node child;
        Node left;
        Node right;
        int degree;
        int key;
    }

    private Node first;
    private Node least;

    boolean repOk() {
        List<Node> seen = new ArrayList<>();
        if (ringLength(first, null, seen) < 0) {
            return false;
        }
        if (first == null || least == null) {
            return first == least;
        }
        if (!seen.contains(least) || least.parent != null) {
            return false;
        }
        for (Node node : seen) {
            if (node.key < (node.parent == null ? least : node.parent).key) {
                return false;
            }
        }
        return true;
    }

    /** Negative if the ring, or anything below it, is badly linked. */
    private static int ringLength(Node first, Node parent, List<Node> seen) {
        int length = 0;
        for (Node node = first; node != null && (node != first || length == 0); node = node.right) {
            if (seen.contains(node) || node.parent != parent || node.right == null
                    || node.right.left != node) {
                return -1;
            }
            seen.add(node);
            int children = ringLength(node.child, node, seen);
            if (children < 0 || node.degree != children) {
                return -1;
            }
            length++;
        }
        return length;
    }
}
