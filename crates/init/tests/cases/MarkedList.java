import java.util.NoSuchElementException;

/** A list between two marker nodes. */
public class MarkedList<E> {
  private static class Node<E> {
    E item;
    Node<E> prev;
    Node<E> next;
  }

  private final Node<E> head = new Node<>();
  private final Node<E> tail = new Node<>();
  private int size;
  private int edits;

  public MarkedList() {
    head.next = tail;
    tail.prev = head;
  }

  public void addLast(E item) {
    Node<E> node = new Node<>();
    node.item = item;
    node.prev = tail.prev;
    node.next = tail;
    tail.prev.next = node;
    tail.prev = node;
    size++;
    edits++;
  }

  public E removeFirst() {
    if (size == 0) {
      throw new NoSuchElementException();
    }
    Node<E> first = head.next;
    head.next = first.next;
    first.next.prev = head;
    size--;
    edits++;
    return first.item;
  }

  public E get(int at) {
    Node<E> node = head.next;
    for (; at > 0; at--) {
      node = node.next;
    }
    return node.item;
  }

  public void addAll(Iterable<E> items) {
    items.forEach(this::addLast);
  }
}
