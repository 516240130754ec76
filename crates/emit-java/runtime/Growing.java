package heapwright;

import java.util.Arrays;

/** A sequence that is being made, one element at a time. */
final class Growing {
  private long[] items = new long[8];
  private int length;

  void append(long item) {
    if (length == items.length) {
      items = Arrays.copyOf(items, 2 * length);
    }
    items[length++] = item;
  }

  Sequence done() {
    return Sequence.of(Arrays.copyOf(items, length));
  }
}
