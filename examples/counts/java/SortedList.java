import java.util.HashSet;
import java.util.Set;

/** A list in ascending order, with duplicates. */
public class SortedList<E extends Comparable<E>> {
    class Node {
        E element;
        Node next;
    }

    private Node head;

    boolean repOk() {
        Set<Node> seen = new HashSet<>();
        for (Node node = head; node != null; node = node.next) {
            if (!seen.add(node) || node.element == null) {
                return false;
            }
        }
        for (Node node = head; node != null && node.next != null; node = node.next) {
            if (node.element.compareTo(node.next.element) > 0) {
                return false;
            }
        }
        return true;
    }
}
