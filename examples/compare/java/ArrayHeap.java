import java.util.NoSuchElementException;

/** A min-heap of integers in an array of fixed size. A pop leaves the last slot as it was. */
public final class ArrayHeap {
  private static final int CAPACITY = 16;

  private final int[] items = new int[CAPACITY];
  private int count;
  // For a debugger. It grows for ever, but tells no two heaps apart.
  private long changes;

  public boolean push(int item) {
    if (count == CAPACITY) {
      return false;
    }
    changes++;
    int hole = count++;
    for (; hole > 0 && item < items[(hole - 1) / 2]; hole = (hole - 1) / 2) {
      items[hole] = items[(hole - 1) / 2];
    }
    items[hole] = item;
    return true;
  }

  public int pop() {
    if (count == 0) {
      throw new NoSuchElementException();
    }
    changes++;
    int least = items[0];
    int last = items[--count];
    int hole = 0;
    while (2 * hole + 1 < count) {
      int child = 2 * hole + 1;
      if (child + 1 < count && items[child + 1] < items[child]) {
        child++;
      }
      if (last <= items[child]) {
        break;
      }
      items[hole] = items[child];
      hole = child;
    }
    items[hole] = last;
    return least;
  }
}
