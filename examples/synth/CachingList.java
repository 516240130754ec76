/** A list of integers that keeps some of the nodes that it removes, to use them again. */
public final class CachingList {
  private static final class Node {
    int value;
    Node next;
  }

  private final Node header = new Node();
  private int size;
  private Node spare;
  private int spares;
  private int maxSpares = 2;

  public int size() {
    return size;
  }

  public int get(int index) {
    return before(index, size - 1).next.value;
  }

  public void add(int index, int value) {
    Node prev = before(index, size);
    Node n = spare == null ? new Node() : takeSpare();
    n.value = value;
    n.next = prev.next;
    prev.next = n;
    size++;
  }

  public int remove(int index) {
    Node prev = before(index, size - 1);
    Node n = prev.next;
    prev.next = n.next;
    size--;
    if (spares < maxSpares) {
      n.next = spare;
      spare = n;
      spares++;
    }
    return n.value;
  }

  public void clear() {
    while (size > 0) {
      remove(0);
    }
  }

  public void setMaxSpares(int max) {
    if (max < 0) {
      throw new IllegalArgumentException();
    }
    maxSpares = max;
    while (spares > max) {
      takeSpare();
    }
  }

  private Node before(int index, int highest) {
    if (index < 0 || index > highest) {
      throw new IndexOutOfBoundsException();
    }
    Node n = header;
    for (int i = 0; i < index; i++) {
      n = n.next;
    }
    return n;
  }

  private Node takeSpare() {
    Node n = spare;
    spare = n.next;
    spares--;
    return n;
  }
}
