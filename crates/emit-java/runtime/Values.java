package heapwright;

import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * Boxes, strings and collections. Nothing here calls the code under test, not even its equals. A
 * nesting is how many sequences deep the integers of an ordered value lie.
 */
class Values extends Integers {
  private static final String[] ENDINGS = {"", "a", "aa", "ab"};
  private static final int NUMBERED_STRINGS = 1 << 12;

  /** So many objects are found by searching, which leaves them without identity hash codes. */
  private static final int FEW = 32;

  private int[] firstPlaces;
  private int firstCount;
  private Map<Object, Integer> identities;

  /** Whether it is a box, a string or an enum constant, which are never owned. */
  static boolean isValue(Object o) {
    return o instanceof Integer
        || o instanceof String
        || o instanceof Long
        || o instanceof Enum
        || o instanceof Boolean
        || o instanceof Character
        || o instanceof Double
        || o instanceof Float
        || o instanceof Short
        || o instanceof Byte;
  }

  static boolean same(Object a, Object b) {
    return a == b || isValue(a) && a.equals(b);
  }

  final long packReference(Object o) {
    if (o == null || isValue(o)) {
      return pack(o);
    }
    for (int i = 0; i < firstCount; i++) {
      if (unpack(firstPlaces[i]) == o) {
        return firstPlaces[i];
      }
    }
    if (firstCount < FEW) {
      firstPlaces = firstCount == 0 ? new int[FEW] : firstPlaces;
      firstPlaces[firstCount] = enlist(o);
      return firstPlaces[firstCount++];
    } else if (identities == null) {
      identities = new IdentityHashMap<>();
    }
    return place(o, identities);
  }

  static <T> T notNull(T o, String where) {
    if (o == null) {
      throw Failure.of("null", where, "meets null");
    }
    return o;
  }

  final long unbox(Object o, String where) {
    return o instanceof Integer number ? number : unboxOther(notNull(o, where), where);
  }

  private long unboxOther(Object o, String where) {
    if (!isValue(o)) {
      throw Failure.undefined(where, "an object is not a box");
    } else if (o instanceof Double || o instanceof Float) {
      double real = ((Number) o).doubleValue();
      if (Math.abs(real) > (o instanceof Float ? 0x1p24 : 0x1p53) || 1 / real == -1 / 0.0) {
        throw Failure.limit("`as int` of a float that has no number");
      }
      return whole(real);
    } else if (o instanceof Number number) {
      return integer(number.longValue());
    } else if (o instanceof Enum<?> constant) {
      return constant.ordinal();
    } else if (o instanceof String text) {
      return numberOf(text);
    }
    return o instanceof Character letter ? letter : (Boolean) o ? 1 : 0;
  }

  /** The strings that are generated are numbered: "", a, aa, ab, b, ba, baa and so on. */
  static String numbered(long number) {
    return "b".repeat((int) number / ENDINGS.length).concat(ENDINGS[(int) number % ENDINGS.length]);
  }

  private static long numberOf(String text) {
    int run = 0;
    while (text.startsWith("b", run)) {
      run++;
    }
    int ending = Arrays.asList(ENDINGS).indexOf(text.substring(run));
    if (ending < 0 || run >= NUMBERED_STRINGS / ENDINGS.length) {
      throw Failure.limit("`as int` of a string that has no number");
    }
    return run * ENDINGS.length + ending;
  }

  /** An integer as a Java long, if it lies in the range of a box. */
  final long fitting(long x, long least, long most, String where) {
    long bits = lowBits(x);
    if (integer(bits) != x || bits < least || bits > most) {
      throw Failure.undefined(where, "it does not fit in its box");
    }
    return bits;
  }

  static Sequence chars(Object o, String where) {
    if (!(notNull(o, where) instanceof String text)) {
      throw Failure.undefined(where, "it is not a string");
    }
    long[] units = new long[text.length()];
    for (int i = 0; i < units.length; i++) {
      units[i] = text.charAt(i);
    }
    return Sequence.of(units);
  }

  final String text(Sequence units, String where) {
    StringBuilder text = new StringBuilder();
    for (long unit : units.items()) {
      text.append((char) fitting(unit, 0, Character.MAX_VALUE, where));
    }
    return text.toString().intern();
  }

  static int arrayLength(Object o, String where) {
    if (o instanceof Object[] array) {
      return array.length;
    } else if (!notNull(o, where).getClass().isArray()) {
      throw Failure.undefined(where, "it is not an array");
    }
    return java.lang.reflect.Array.getLength(o);
  }

  final Sequence range(long from, long to, boolean inclusive) {
    long turns = rangeLength(from, to, inclusive);
    Growing all = new Growing();
    for (long turn = 0; isTurn(turn, turns); turn++) {
      all.append(add(from, turn, ""));
    }
    return all.done();
  }

  private int comparePacked(long a, long b, int nesting) {
    return nesting == 0
        ? compare(a, b)
        : compareSequences((Sequence) unpack(a), (Sequence) unpack(b), nesting - 1);
  }

  final int compareSequences(Sequence a, Sequence b, int nesting) {
    int at = Arrays.mismatch(a.items(), b.items());
    return at < 0 || at == a.length || at == b.length
        ? Integer.compare(a.length, b.length)
        : comparePacked(a.items()[at], b.items()[at], nesting);
  }

  final Sequence sort(Sequence all, int nesting) {
    long[] items = all.items().clone();
    if (nesting == 0 && isOrderPlain()) {
      Arrays.sort(items);
      return Sequence.of(items);
    }
    Long[] boxes = Arrays.stream(items).boxed().toArray(Long[]::new);
    Arrays.sort(boxes, (a, b) -> comparePacked(a, b, nesting));
    return Sequence.of(Arrays.stream(boxes).mapToLong(Long::longValue).toArray());
  }

  /** The greatest element if the sign is 1, and the least if it is -1. */
  final long extreme(Sequence all, int sign, int nesting, String where) {
    if (all.length == 0) {
      throw Failure.undefined(where, "the collection is empty");
    }
    long best = all.items()[0];
    for (long item : all.items()) {
      best = sign * comparePacked(item, best, nesting) > 0 ? item : best;
    }
    return best;
  }

  final long sum(Sequence all, String where) {
    long total = 0;
    for (long item : all.items()) {
      total = add(total, item, where);
    }
    return total;
  }

  final Sequence flattenSequences(Sequence parts) {
    Sequence all = Sequence.EMPTY;
    for (long part : parts.items()) {
      all = all.join((Sequence) unpack(part));
    }
    return all;
  }

  final Members flattenSets(Sequence parts) {
    Members all = Members.EMPTY;
    for (long part : parts.items()) {
      all = all.join((Members) unpack(part));
    }
    return all;
  }
}
