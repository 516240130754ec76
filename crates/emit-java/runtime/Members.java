package heapwright;

import java.util.Arrays;

/** An immutable set of packed values. Those from 0 to 63 are bits; the rest are sorted lazily. */
final class Members {
  static final Members EMPTY = new Members(0, Sequence.EMPTY, true);

  private final long bits;
  private Sequence rest;

  /** The rest is in ascending order, without repeats. */
  private boolean isTidy;

  private Members(long bits, Sequence rest, boolean isTidy) {
    this.bits = bits;
    this.rest = rest;
    this.isTidy = isTidy;
  }

  static Members of(long item) {
    return item >>> 6 == 0
        ? new Members(1L << item, Sequence.EMPTY, true)
        : new Members(0, Sequence.of(item), true);
  }

  static Members of(long... items) {
    long bits = 0;
    Growing rest = new Growing();
    for (long item : items) {
      if (item >>> 6 == 0) {
        bits |= 1L << item;
      } else {
        rest.append(item);
      }
    }
    return new Members(bits, rest.done(), false);
  }

  private long[] others() {
    if (!isTidy) {
      long[] all = rest.items().clone();
      Arrays.sort(all);
      int kept = 0;
      for (long item : all) {
        if (kept == 0 || all[kept - 1] != item) {
          all[kept++] = item;
        }
      }
      rest = Sequence.of(Arrays.copyOf(all, kept));
      isTidy = true;
    }
    return rest.items();
  }

  Members join(Members other) {
    if (other.rest.length == 0) {
      return new Members(bits | other.bits, rest, isTidy);
    } else if (rest.length + other.rest.length > Sequence.MAX_LENGTH) {
      others();
      other.others();
    }
    return new Members(bits | other.bits, rest.join(other.rest), false);
  }

  Members without(Members other) {
    if (rest.length == 0) {
      return new Members(bits & ~other.bits, rest, true);
    }
    Growing kept = new Growing();
    for (long item : others()) {
      if (!contains(item, other)) {
        kept.append(item);
      }
    }
    return new Members(bits & ~other.bits, kept.done(), true);
  }

  int size() {
    return Long.bitCount(bits) + others().length;
  }

  static boolean contains(long item, Members set) {
    return item >>> 6 == 0
        ? (set.bits >>> item & 1) != 0
        : Arrays.binarySearch(set.others(), item) >= 0;
  }

  /** In the order of the packed values. */
  Sequence listed() {
    long[] others = others();
    long[] all = Arrays.copyOf(others, size());
    int done = others.length;
    for (long left = bits; left != 0; left &= left - 1) {
      all[done++] = Long.numberOfTrailingZeros(left);
    }
    if (others.length > 0) {
      Arrays.sort(all);
    }
    return Sequence.of(all);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Members that
        && bits == that.bits
        && Arrays.equals(others(), that.others());
  }

  @Override
  public int hashCode() {
    return 31 * Long.hashCode(bits) + Arrays.hashCode(others());
  }
}
