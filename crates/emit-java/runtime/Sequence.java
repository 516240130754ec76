package heapwright;

import java.util.ArrayDeque;
import java.util.Arrays;

/** An immutable list of packed values. Long ones are joined lazily, so that a join costs O(1). */
final class Sequence {
  static final int MAX_LENGTH = 1 << 24;
  static final Sequence EMPTY = new Sequence(new long[0]);
  private static final int SHORT = 32;

  final int length;

  /** Null while this is only the join of the next two. */
  private long[] items;

  private Sequence front;
  private Sequence back;

  private Sequence(long[] items) {
    this.length = items.length;
    this.items = items;
  }

  private Sequence(Sequence front, Sequence back) {
    this.length = front.length + back.length;
    this.front = front;
    this.back = back;
  }

  static Sequence of(long... items) {
    return new Sequence(items);
  }

  Sequence join(Sequence other) {
    if (length == 0 || other.length == 0) {
      return length == 0 ? other : this;
    } else if (length + other.length > MAX_LENGTH) {
      throw Failure.limit("a sequence of more than 2^24 elements");
    } else if (length + other.length > SHORT) {
      return new Sequence(this, other);
    }
    long[] both = Arrays.copyOf(items, length + other.length);
    System.arraycopy(other.items, 0, both, length, other.length);
    return new Sequence(both);
  }

  /** The elements, which the caller must not change. */
  long[] items() {
    return items != null ? items : gather();
  }

  private long[] gather() {
    long[] all = new long[length];
    ArrayDeque<Sequence> pending = new ArrayDeque<>();
    pending.push(this);
    for (int done = 0; done < length; ) {
      Sequence next = pending.pop();
      if (next.items == null) {
        pending.push(next.back);
        pending.push(next.front);
      } else {
        System.arraycopy(next.items, 0, all, done, next.length);
        done += next.length;
      }
    }
    items = all;
    front = null;
    back = null;
    return all;
  }

  long at(long index, String where) {
    if (index < 0 || index >= length) {
      throw Failure.undefined(where, "the index is out of range");
    }
    return items()[(int) index];
  }

  Sequence slice(long from, long to, String where) {
    if (from < 0 || from > to || to > length) {
      throw Failure.undefined(where, "the slice is out of range");
    }
    return new Sequence(Arrays.copyOfRange(items(), (int) from, (int) to));
  }

  Sequence reverse() {
    long[] from = items();
    long[] to = new long[length];
    for (int i = 0; i < length; i++) {
      to[i] = from[length - 1 - i];
    }
    return new Sequence(to);
  }

  static boolean contains(long wanted, Sequence sequence) {
    for (long item : sequence.items()) {
      if (item == wanted) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Sequence that && Arrays.equals(items(), that.items());
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(items());
  }
}
