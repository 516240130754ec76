import java.util.NoSuchElementException;

/** A list of integers with links one way, and an iterator that can remove. */
public final class SinglyLinkedList {
  private static final class Node {
    final int value;
    Node next;

    Node(int value, Node next) {
      this.value = value;
      this.next = next;
    }
  }

  private final Node header = new Node(0, null);

  public boolean isEmpty() {
    return header.next == null;
  }

  public void addFirst(int value) {
    header.next = new Node(value, header.next);
  }

  public void addLast(int value) {
    Node last = header;
    while (last.next != null) {
      last = last.next;
    }
    last.next = new Node(value, null);
  }

  public int indexOf(int value) {
    int index = 0;
    for (Node n = header.next; n != null; n = n.next) {
      if (n.value == value) {
        return index;
      }
      index++;
    }
    return -1;
  }

  public boolean remove(int value) {
    for (Node n = header; n.next != null; n = n.next) {
      if (n.next.value == value) {
        n.next = n.next.next;
        return true;
      }
    }
    return false;
  }

  public void reverse() {
    Node rest = header.next;
    header.next = null;
    while (rest != null) {
      Node n = rest;
      rest = n.next;
      n.next = header.next;
      header.next = n;
    }
  }

  public Iterator iterator() {
    return new Iterator(header);
  }

  /** Goes through the list once, from the front. */
  public static final class Iterator {
    private Node before;
    private Node at;

    private Iterator(Node header) {
      at = header;
    }

    public boolean hasNext() {
      return at.next != null;
    }

    public int next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      before = at;
      at = at.next;
      return at.value;
    }

    public void remove() {
      if (before == null) {
        throw new IllegalStateException();
      }
      before.next = at.next;
      at = before;
      before = null;
    }
  }
}
