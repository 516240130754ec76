import java.util.HashSet;
import java.util.LinkedList;
import java.util.Set;

/** Any binary tree. */
public class BinaryTree {
    static class Node {
        Node left;
        Node right;
    }

    private Node root;

    boolean repOk() {
        if (root == null) {
            return true;
        }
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
}
