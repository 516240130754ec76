package heapwright;

import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.Map;

/** What a walk owns: whole objects, and single fields or elements of others. */
final class Footprint {
  /** An object's first identity hash is slow, so this many are found by searching. */
  private static final int FEW = 32;

  private final Object[] first = new Object[FEW];
  private int count;
  private Map<Object, Object> later;
  private Map<Object, BitSet> parts;

  private boolean hasWhole(Object o) {
    for (int i = count - 1; i >= 0; i--) {
      if (first[i] == o) {
        return true;
      }
    }
    return later != null && later.containsKey(o);
  }

  boolean covers(Object o, int index) {
    return hasWhole(o) || parts != null && parts.containsKey(o) && parts.get(o).get(index);
  }

  /** False if some of the object is owned already. */
  boolean claim(Object o) {
    return (parts == null || !parts.containsKey(o)) && claimRest(o);
  }

  /** False if one of these fields or elements is owned already. */
  boolean claim(Object o, int from, int to) {
    if (parts == null) {
      parts = new IdentityHashMap<>();
    }
    BitSet owned = parts.get(o);
    if (hasWhole(o) || owned != null && !owned.get(from, to).isEmpty()) {
      return false;
    } else if (owned == null) {
      owned = new BitSet();
      parts.put(o, owned);
    }
    owned.set(from, to);
    return true;
  }

  /** False if the object was owned whole already. */
  boolean claimRest(Object o) {
    if (hasWhole(o)) {
      return false;
    } else if (count < FEW) {
      first[count++] = o;
      return true;
    } else if (later == null) {
      later = new IdentityHashMap<>();
    }
    later.put(o, o);
    return true;
  }
}
