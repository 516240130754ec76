/**
 * A list in an AVL tree. Where a node has no child, the link is a thread to its neighbour in the
 * list. {@link #remove} has a fault.
 */
public class ThreadedList<E> {
  private Node<E> root;

  public int size() {
    return count(root);
  }

  public void add(int index, E item) {
    if (index < 0 || index > size()) {
      throw new IndexOutOfBoundsException(index);
    }
    root = root == null ? new Node<>(item, null, null) : root.insert(index, item);
  }

  public void remove(int index) {
    if (index < 0 || index >= size()) {
      throw new IndexOutOfBoundsException(index);
    }
    root = root.remove(index);
  }

  private static int count(Node<?> n) {
    return n == null ? 0 : n.count;
  }

  private static int height(Node<?> n) {
    return n == null ? 0 : n.height;
  }

  private static final class Node<E> {
    E item;
    Node<E> left;
    Node<E> right;
    boolean hasLeft;
    boolean hasRight;
    int height = 1;
    int count = 1;

    Node(E item, Node<E> previous, Node<E> next) {
      this.item = item;
      left = previous;
      right = next;
    }

    Node<E> lower() {
      return hasLeft ? left : null;
    }

    Node<E> upper() {
      return hasRight ? right : null;
    }

    Node<E> first() {
      return hasLeft ? left.first() : this;
    }

    Node<E> last() {
      return hasRight ? right.last() : this;
    }

    void setLeft(Node<E> child, Node<E> previous) {
      hasLeft = child != null;
      left = hasLeft ? child : previous;
    }

    void setRight(Node<E> child, Node<E> next) {
      hasRight = child != null;
      right = hasRight ? child : next;
    }

    Node<E> insert(int index, E added) {
      int own = count(lower());
      if (index <= own) {
        setLeft(hasLeft ? left.insert(index, added) : new Node<>(added, left, this), null);
      } else if (hasRight) {
        right = right.insert(index - own - 1, added);
      } else {
        setRight(new Node<>(added, this, right), null);
      }
      return balanced();
    }

    Node<E> remove(int index) {
      int own = count(lower());
      if (index < own) {
        Node<E> previous = left.first().left;
        setLeft(left.remove(index), previous);
      } else if (index > own) {
        Node<E> next = right.last().right;
        setRight(right.remove(index - own - 1), next);
      } else if (hasLeft && hasRight) {
        item = left.last().item;
        setLeft(left.remove(own - 1), null);
      } else if (hasLeft) {
        left.last().right = right;
        return left;
      } else if (hasRight) {
        right.first().left = left;
        return right;
      } else {
        return null;
      }
      return balanced();
    }

    Node<E> balanced() {
      if (lean() > 1) {
        right = right.lean() < 0 ? right.rotateRight() : right;
        return rotateLeft();
      } else if (lean() < -1) {
        left = left.lean() > 0 ? left.rotateLeft() : left;
        return rotateRight();
      }
      return measured();
    }

    int lean() {
      return height(upper()) - height(lower());
    }

    Node<E> rotateLeft() {
      Node<E> top = right;
      setRight(top.lower(), top);
      top.setLeft(measured(), null);
      return top.measured();
    }

    Node<E> rotateRight() {
      Node<E> top = left;
      setLeft(top.upper(), top);
      top.setRight(measured(), null);
      return top.measured();
    }

    Node<E> measured() {
      height = 1 + Math.max(height(lower()), height(upper()));
      count = 1 + count(lower()) + count(upper());
      return this;
    }
  }
}
