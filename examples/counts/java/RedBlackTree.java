import java.util.HashSet;
import java.util.LinkedList;
import java.util.Set;

/** A red-black tree whose root may have either colour. */
public class RedBlackTree {
    static class Node {
        Node left;
        Node right;
        Node parent;
        boolean red;
        int key;
    }

    private Node root;

    boolean repOk() {
        Set<Node> seen = new HashSet<>();
        LinkedList<Node> pending = new LinkedList<>();
        boolean linked = adopts(null, root, seen, pending);
        while (linked && !pending.isEmpty()) {
            Node node = pending.removeFirst();
            linked = adopts(node, node.left, seen, pending)
                    && adopts(node, node.right, seen, pending);
        }
        return linked && blackHeight(root, false) >= 0
                && isBetween(root, Long.MIN_VALUE, Long.MAX_VALUE);
    }

    private static boolean adopts(Node node, Node child, Set<Node> seen, LinkedList<Node> pending) {
        return child == null || seen.add(child) && child.parent == node && pending.add(child);
    }

    /** Negative if the colours are wrong. */
    private static int blackHeight(Node node, boolean underRed) {
        if (node == null) {
            return 0;
        }
        if (underRed && node.red) {
            return -1;
        }
        int left = blackHeight(node.left, node.red);
        if (left < 0 || left != blackHeight(node.right, node.red)) {
            return -1;
        }
        return node.red ? left : left + 1;
    }

    private static boolean isBetween(Node node, long low, long high) {
        return node == null || low < node.key && node.key < high
                && isBetween(node.left, low, node.key) && isBetween(node.right, node.key, high);
    }
}
