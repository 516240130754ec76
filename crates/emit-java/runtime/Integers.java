package heapwright;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;

/**
 * Integers that never wrap. One within 2^62 of zero is a plain long, and a larger one is the place
 * of its magnitude in a table, beyond that range. So two are equal exactly when their longs are.
 */
class Integers {
  static final long INF = Long.MAX_VALUE;
  private static final long LARGE = 1L << 62;

  private ArrayList<Object> table;
  private Map<Object, Integer> places;
  private boolean hasLarge;

  /** Adds a value to the table, and gives its place. */
  final int enlist(Object value) {
    if (table == null) {
      table = new ArrayList<>();
    }
    table.add(value);
    return table.size() - 1;
  }

  /** The place of a value in the table, where it is added unless it is known. */
  final int place(Object value, Map<Object, Integer> known) {
    Integer place = known.putIfAbsent(value, table == null ? 0 : table.size());
    return place != null ? place : enlist(value);
  }

  /** The one number that stands for a value and for those that equal it. */
  final long pack(Object value) {
    if (places == null) {
      places = new HashMap<>();
    }
    return place(value, places);
  }

  final Object unpack(long place) {
    return table.get((int) place);
  }

  /** Whether longs are in the order of the integers that they stand for. */
  final boolean isOrderPlain() {
    return !hasLarge;
  }

  private static boolean isSmall(long x) {
    return -LARGE < x && x < LARGE;
  }

  private static boolean isInfinite(long x) {
    return x == INF || x == -INF;
  }

  /** The integer that a Java long is. */
  final long integer(long x) {
    return isSmall(x) ? x : integer(BigInteger.valueOf(x));
  }

  final long integer(BigInteger x) {
    BigInteger magnitude = x.abs();
    if (magnitude.bitLength() <= 62) {
      return x.longValue();
    } else if (magnitude.add(BigInteger.ONE).bitLength() > 127) {
      throw Failure.limit("an integer of more than 127 bits");
    }
    hasLarge = true;
    return x.signum() * (LARGE + pack(magnitude));
  }

  final long literal(String digits) {
    return integer(new BigInteger(digits));
  }

  /** The integer that a float or a double is. */
  final long whole(double x) {
    if (Double.isInfinite(x)) {
      return x > 0 ? INF : -INF;
    } else if (x != Math.rint(x)) {
      throw Failure.limit("a float that is not a whole number");
    }
    return Math.abs(x) < LARGE ? (long) x : integer(new java.math.BigDecimal(x).toBigInteger());
  }

  private BigInteger big(long x) {
    if (isSmall(x)) {
      return BigInteger.valueOf(x);
    }
    BigInteger magnitude =
        isInfinite(x)
            ? BigInteger.ONE.shiftLeft(127).subtract(BigInteger.ONE)
            : (BigInteger) unpack(Math.abs(x) - LARGE);
    return x < 0 ? magnitude.negate() : magnitude;
  }

  /** The low 64 bits, as a cast gives them. */
  final long lowBits(long x) {
    return isSmall(x) ? x : big(x).longValue();
  }

  final double real(long x) {
    return isInfinite(x) ? x * Double.POSITIVE_INFINITY : isSmall(x) ? x : big(x).doubleValue();
  }

  final int compare(long a, long b) {
    return hasLarge ? big(a).compareTo(big(b)) : Long.compare(a, b);
  }

  static long abs(long x) {
    return Math.abs(x);
  }

  final long min(long a, long b) {
    return compare(a, b) <= 0 ? a : b;
  }

  final long max(long a, long b) {
    return compare(a, b) >= 0 ? a : b;
  }

  final boolean within(long x, long from, long to, boolean inclusive) {
    return compare(from, x) <= 0 && (compare(x, to) < 0 || inclusive && x == to);
  }

  final long add(long a, long b, String where) {
    if (isSmall(a) && isSmall(b)) {
      return integer(a + b);
    } else if (isInfinite(a) && a == -b) {
      throw Failure.undefined(where, "it involves inf - inf");
    }
    return isInfinite(a) ? a : isInfinite(b) ? b : integer(big(a).add(big(b)));
  }

  final long subtract(long a, long b, String where) {
    return add(a, -b, where);
  }

  private static boolean areSmall(long a, long b, String where) {
    if (isInfinite(a) || isInfinite(b)) {
      throw Failure.undefined(where, "it involves arithmetic on inf");
    }
    return isSmall(a) && isSmall(b);
  }

  final long multiply(long a, long b, String where) {
    boolean fits = areSmall(a, b, where) && Math.multiplyHigh(a, b) == a * b >> 63;
    return fits ? integer(a * b) : integer(big(a).multiply(big(b)));
  }

  private static boolean canDivide(long a, long b, String where) {
    boolean areSmall = areSmall(a, b, where);
    if (b == 0) {
      throw Failure.undefined(where, "it involves a division by zero");
    }
    return areSmall;
  }

  final long divide(long a, long b, String where) {
    return canDivide(a, b, where) ? a / b : integer(big(a).divide(big(b)));
  }

  final long remainder(long a, long b, String where) {
    return canDivide(a, b, where) ? a % b : integer(big(a).remainder(big(b)));
  }

  private static int distance(long a, long b, String where) {
    areSmall(a, b, where);
    if (b < 0) {
      throw Failure.undefined(where, "it involves a negative shift");
    }
    return (int) Math.min(b, 128);
  }

  final long shiftLeft(long a, long b, String where) {
    int by = distance(a, b, where);
    return by < 62 ? multiply(a, 1L << by, where) : integer(big(a).shiftLeft(by));
  }

  final long shiftRight(long a, long b, String where) {
    int by = distance(a, b, where);
    return isSmall(a) ? a >> Math.min(by, 63) : integer(big(a).shiftRight(by));
  }

  final long bitAnd(long a, long b, String where) {
    return areSmall(a, b, where) ? integer(a & b) : integer(big(a).and(big(b)));
  }

  final long bitOr(long a, long b, String where) {
    return areSmall(a, b, where) ? integer(a | b) : integer(big(a).or(big(b)));
  }

  final long bitXor(long a, long b, String where) {
    return areSmall(a, b, where) ? integer(a ^ b) : integer(big(a).xor(big(b)));
  }

  /** How many integers a range has, or some larger number where that is too many to walk. */
  final long rangeLength(long from, long to, boolean inclusive) {
    if (from == INF || compare(from, to) > 0 || from == to && !inclusive) {
      return 0;
    } else if (from == -INF) {
      throw Failure.limit("a range of more than 2^24 elements");
    }
    return Math.min(subtract(to, from, ""), Sequence.MAX_LENGTH + 1) + (inclusive ? 1 : 0);
  }

  /** Whether a loop over a range goes on. */
  static boolean isTurn(long turn, long turns) {
    if (turn < turns && turn == Sequence.MAX_LENGTH) {
      throw Failure.limit("a range of more than 2^24 elements");
    }
    return turn < turns;
  }
}
