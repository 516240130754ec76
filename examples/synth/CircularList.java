import java.util.NoSuchElementException;

/** A deque of integers in a ring with links both ways, which a sentinel closes. */
public final class CircularList {
  private static final class Node {
    int value;
    Node prev = this;
    Node next = this;
  }

  private final Node sentinel = new Node();

  public boolean isEmpty() {
    return sentinel.next == sentinel;
  }

  public void addFirst(int value) {
    linkAfter(sentinel, value);
  }

  public void addLast(int value) {
    linkAfter(sentinel.prev, value);
  }

  public int removeFirst() {
    return unlink(sentinel.next);
  }

  public int removeLast() {
    return unlink(sentinel.prev);
  }

  public boolean contains(int value) {
    return find(value) != sentinel;
  }

  public boolean remove(int value) {
    Node n = find(value);
    if (n == sentinel) {
      return false;
    }
    unlink(n);
    return true;
  }

  /** Moves the first value to the end. */
  public void rotate() {
    if (sentinel.next != sentinel.prev) {
      addLast(removeFirst());
    }
  }

  private Node find(int value) {
    Node n = sentinel.next;
    while (n != sentinel && n.value != value) {
      n = n.next;
    }
    return n;
  }

  private static void linkAfter(Node prev, int value) {
    Node n = new Node();
    n.value = value;
    n.prev = prev;
    n.next = prev.next;
    prev.next.prev = n;
    prev.next = n;
  }

  private int unlink(Node n) {
    if (n == sentinel) {
      throw new NoSuchElementException();
    }
    n.prev.next = n.next;
    n.next.prev = n.prev;
    return n.value;
  }
}
