package heapwright;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** The rules of ownership and recursion. Predicates and ops are methods of its subclasses. */
class Walk extends Values {
  /** How deep predicates may call each other on the caller's own stack, and on any. */
  private static final int FIRST_ROOM = 1 << 8;
  private static final int LAST_ROOM = 1 << 24;
  private static final long BYTES_PER_CALL = 512;

  /** Calls that own nothing are watched for a repeat once they are this deep. */
  private static final int IDLE = 64;
  private static final int MAX_IDLE = 1_000_000;

  /** The check of the validator that is running, if one is. */
  String validating;

  private Footprint footprint;
  private long claims;

  /** What validators were given. All that it reaches is owned, but is listed only if asked for. */
  private ArrayDeque<Object> validated;

  /** The calls of shared predicates, with a null result while they run. */
  private Map<Sequence, Long> shared;

  private int room;
  private long idleClaims;
  private int idleDepth;
  private Sequence anchor;
  private int anchorDepth;

  /** Runs statements that start by owning nothing. A deep walk starts again on a larger stack. */
  final void walk(Runnable statements) {
    room = FIRST_ROOM;
    if (!completes(statements)) {
      walkDeeply(statements);
    }
  }

  private boolean completes(Runnable statements) {
    footprint = new Footprint();
    validated = null;
    shared = null;
    idleClaims = -1;
    try {
      statements.run();
      return true;
    } catch (Failure failure) {
      if (room > 0) {
        throw failure;
      }
      return false;
    }
  }

  private void walkDeeply(Runnable statements) {
    for (int wanted = LAST_ROOM >> 8; wanted <= LAST_ROOM; wanted <<= 4) {
      room = wanted;
      if (Access.onStack(wanted * BYTES_PER_CALL, () -> completes(statements))) {
        return;
      }
    }
    throw Failure.limit("recursion deeper than there is stack for");
  }

  /** Notes a call of a recursive predicate, and says whether {@link #watch} wants its arguments. */
  final boolean enter(int depth) {
    return depth >= IDLE && enterDeep(depth);
  }

  private boolean enterDeep(int depth) {
    if (depth > room) {
      room = 0;
      throw Failure.limit("deep recursion");
    } else if (claims != idleClaims || depth <= idleDepth) {
      idleClaims = claims;
      idleDepth = depth;
      anchor = null;
    } else if (depth - idleDepth > MAX_IDLE) {
      throw Failure.limit("recursion deeper than 1,000,000 calls");
    }
    return depth - idleDepth >= IDLE;
  }

  /** A call that repeats goes round for ever, so as in Brent's algorithm one anchor will do. */
  final void watch(int depth, Sequence call, String where) {
    if (anchor != null && depth > anchorDepth && anchor.equals(call)) {
      throw Failure.of("cycle", where, "repeats a call that is still running");
    } else if (anchor == null || depth <= anchorDepth || depth >= 2 * anchorDepth) {
      anchor = call;
      anchorDepth = depth;
    }
  }

  /** The packed result of a call of a shared predicate, or null if this is the first. */
  final Long recall(Sequence call, String where) {
    if (shared == null) {
      shared = new HashMap<>();
    }
    if (shared.containsKey(call) && shared.get(call) == null) {
      throw Failure.of("cycle", where, "repeats a call that is still running");
    }
    return shared.putIfAbsent(call, null);
  }

  final Long remember(Sequence call, long result) {
    shared.put(call, result);
    return result;
  }

  static void check(boolean holds, String where) {
    if (!holds) {
      throw Failure.ofCheck(where, null);
    }
  }

  /** For an expression that is evaluated only because that might fail. */
  static void ignore(Object value) {}

  final void validate(String where, BooleanSupplier validator, Object... roots) {
    if (validated == null) {
      validated = new ArrayDeque<>();
    }
    validated.add(roots);
    claims++;
    boolean accepts;
    validating = where;
    try {
      accepts = validator.getAsBoolean();
    } catch (Throwable thrown) {
      throw Failure.ofCheck(where, thrown);
    } finally {
      validating = null;
    }
    check(accepts, where);
  }

  private Footprint footprint() {
    if (validated != null) {
      claimValidated();
    }
    return footprint;
  }

  private void claimValidated() {
    Map<Object, Object> seen = new IdentityHashMap<>();
    while (!validated.isEmpty()) {
      for (Object o : Access.references(validated.pop())) {
        if (o != null && !isValue(o) && seen.put(o, o) == null) {
          footprint.claimRest(o);
          validated.push(o);
        }
      }
    }
    validated = null;
  }

  private static boolean isObject(Object o, Class<?> type) {
    return type.isInstance(o) && !isValue(o);
  }

  private static void expect(Object o, Class<?> type, String where) {
    if (!isObject(notNull(o, where), type)) {
      throw Failure.of("dangling", where, "meets what is not an object of that class");
    }
  }

  private void claimed(boolean isNew, String where) {
    if (!isNew) {
      throw Failure.of("aliased", where, "meets what is owned already");
    }
    claims++;
  }

  final void own(Object o, Class<?> type, String where) {
    expect(o, type, where);
    if (!o.getClass().isArray() || arrayLength(o, where) > 0) {
      claimed(footprint().claim(o), where);
    }
  }

  /** Claims some fields of an object, or some elements of an array. */
  final void ownParts(Object o, Class<?> type, long from, long to, String where) {
    checkBounds(o, type, from, to, where);
    expect(o, type, where);
    claimed(footprint().claim(o, (int) from, (int) to), where);
  }

  final void ownElement(Object array, Class<?> type, long index, String where) {
    ownParts(array, type, index, index + 1, where);
  }

  private static void checkBounds(Object o, Class<?> type, long from, long to, String where) {
    if (type.isArray() && o != null && o.getClass().isArray()) {
      if (from < 0 || to < from || to > arrayLength(o, where)) {
        throw Failure.undefined(where, "the index is out of range");
      }
    }
  }

  final boolean owned(Object o, Class<?> type, long index) {
    return isObject(o, type) && footprint().covers(o, (int) index);
  }

  final boolean ownedElement(Object array, Class<?> type, long index, String where) {
    checkBounds(array, type, index, index + 1, where);
    return owned(array, type, index);
  }

  /** Gives the object back, if this field of it may be read. */
  final Object readable(Object o, Class<?> type, int index, String where) {
    expect(o, type, where);
    if (!footprint().covers(o, index)) {
      throw Failure.of("unowned", where, "reads what is not owned");
    }
    return o;
  }

  /** Gives the index back, if that element may be read. */
  final int element(Object array, Class<?> type, long index, String where) {
    checkBounds(array, type, index, index + 1, where);
    readable(array, type, (int) index, where);
    return (int) index;
  }
}
