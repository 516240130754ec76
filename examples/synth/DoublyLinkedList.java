import java.util.ConcurrentModificationException;
import java.util.ListIterator;
import java.util.NoSuchElementException;

/** A list with links both ways, whose iterator fails once the list is changed behind it. */
public final class DoublyLinkedList<E> {
  private static final class Node<E> {
    E item;
    Node<E> prev;
    Node<E> next;
  }

  private Node<E> first;
  private Node<E> last;
  private int size;
  private int changes;

  public int size() {
    return size;
  }

  public void add(E item) {
    linkBefore(null, item);
  }

  public E get(int index) {
    return node(index).item;
  }

  public E remove(int index) {
    Node<E> n = node(index);
    unlink(n);
    return n.item;
  }

  public ListIterator<E> listIterator(int index) {
    return new Cursor(index == size ? null : node(index), index);
  }

  /** Walks from the nearer end. */
  private Node<E> node(int index) {
    if (index < 0 || index >= size) {
      throw new IndexOutOfBoundsException();
    }
    boolean forward = index <= size / 2;
    Node<E> n = forward ? first : last;
    for (int steps = forward ? index : size - 1 - index; steps > 0; steps--) {
      n = forward ? n.next : n.prev;
    }
    return n;
  }

  private void linkBefore(Node<E> next, E item) {
    Node<E> n = new Node<>();
    n.item = item;
    join(next == null ? last : next.prev, n);
    join(n, next);
    size++;
    changes++;
  }

  private void unlink(Node<E> n) {
    join(n.prev, n.next);
    size--;
    changes++;
  }

  /** Makes two nodes neighbours, where null stands for an end of the list. */
  private void join(Node<E> prev, Node<E> next) {
    if (prev == null) {
      first = next;
    } else {
      prev.next = next;
    }
    if (next == null) {
      last = prev;
    } else {
      next.prev = prev;
    }
  }

  private final class Cursor implements ListIterator<E> {
    private Node<E> ahead;
    private Node<E> given;
    private int index;
    private int seen = changes;

    Cursor(Node<E> ahead, int index) {
      this.ahead = ahead;
      this.index = index;
    }

    @Override
    public boolean hasNext() {
      return index < size;
    }

    @Override
    public boolean hasPrevious() {
      return index > 0;
    }

    @Override
    public int nextIndex() {
      return index;
    }

    @Override
    public int previousIndex() {
      return index - 1;
    }

    @Override
    public E next() {
      requireCurrent();
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      given = ahead;
      ahead = ahead.next;
      index++;
      return given.item;
    }

    @Override
    public E previous() {
      requireCurrent();
      if (!hasPrevious()) {
        throw new NoSuchElementException();
      }
      ahead = ahead == null ? last : ahead.prev;
      given = ahead;
      index--;
      return given.item;
    }

    @Override
    public void add(E item) {
      requireCurrent();
      linkBefore(ahead, item);
      index++;
      given = null;
      seen = changes;
    }

    @Override
    public void set(E item) {
      requireGiven();
      given.item = item;
    }

    @Override
    public void remove() {
      requireGiven();
      if (given == ahead) {
        ahead = ahead.next;
      } else {
        index--;
      }
      unlink(given);
      given = null;
      seen = changes;
    }

    private void requireCurrent() {
      if (seen != changes) {
        throw new ConcurrentModificationException();
      }
    }

    private void requireGiven() {
      requireCurrent();
      if (given == null) {
        throw new IllegalStateException();
      }
    }
  }
}
