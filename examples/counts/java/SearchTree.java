import java.util.HashSet;
import java.util.LinkedList;
import java.util.Set;

/** A binary search tree. Its invariant looks first at the shape, and then at the keys. */
public class SearchTree {
    static class Node {
        Node left;
        Node right;
        int key;
    }

    private Node root;

    boolean repOk() {
        return root == null || isTree() && isBetween(root, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private boolean isTree() {
        Set<Node> seen = new HashSet<>();
        LinkedList<Node> pending = new LinkedList<>();
        seen.add(root);
        pending.add(root);
        while (!pending.isEmpty()) {
            Node node = pending.removeFirst();
            if (!meets(node.left, seen, pending) || !meets(node.right, seen, pending)) {
                return false;
            }
        }
        return true;
    }

    private static boolean meets(Node child, Set<Node> seen, LinkedList<Node> pending) {
        return child == null || seen.add(child) && pending.add(child);
    }

    private static boolean isBetween(Node node, long low, long high) {
        return node == null || low < node.key && node.key < high
                && isBetween(node.left, low, node.key) && isBetween(node.right, node.key, high);
    }
}
