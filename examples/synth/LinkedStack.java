import java.util.NoSuchElementException;

/** A stack in a chain of nodes. */
public final class LinkedStack<E> {
  private static final class Node<E> {
    final E item;
    final Node<E> below;

    Node(E item, Node<E> below) {
      this.item = item;
      this.below = below;
    }
  }

  private Node<E> top;

  public boolean isEmpty() {
    return top == null;
  }

  public void push(E item) {
    if (item == null) {
      throw new IllegalArgumentException();
    }
    top = new Node<>(item, top);
  }

  public E peek() {
    if (isEmpty()) {
      throw new NoSuchElementException();
    }
    return top.item;
  }

  public E pop() {
    E item = peek();
    top = top.below;
    return item;
  }

  /** How many items lie above this one, or -1 if it is not there. */
  public int depthOf(E item) {
    int depth = 0;
    for (Node<E> n = top; n != null; n = n.below) {
      if (n.item.equals(item)) {
        return depth;
      }
      depth++;
    }
    return -1;
  }

  public void clear() {
    top = null;
  }
}
