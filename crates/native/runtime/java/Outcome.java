package heapwright;

import java.nio.charset.StandardCharsets;
import java.util.List;

/** What came of a request, as `src/protocol.rs` and `src/java/server.rs` read it. */
final class Outcome {
  /** This JVM can run nothing more. */
  static final int SPENT = 1;

  /** The calls take identity hash codes. */
  static final int HASHES = 2;

  /** With other such codes, the case ends otherwise. */
  static final int UNSTEADY = 4;

  /** The call threw what its op expects. */
  static final int THREW = 8;

  /** The call meant to stop. */
  static final int DELIBERATE = 16;

  /** Any other kind is something that is not modelled. */
  private static final List<String> KINDS =
      List.of(
          "", "check", "null", "dangling", "aliased", "unowned", "cycle", "undefined", "leak",
          "crash", "timeout");

  private static final int MOST_MESSAGE_BYTES = 1 << 10;

  int flags;
  int started;
  int phase;
  String kind = "";

  /** The label of a check, or else a sentence. */
  String message = "";

  String output = "";

  /** Null if there is none. */
  Long result;

  long[] dump = {};

  boolean hasFailed() {
    return !kind.isEmpty();
  }

  /** A primitive as a number, if it is a whole one, and a reference as whether it is not null. */
  static Long number(Object value, boolean isReference) {
    if (value == null || isReference) {
      return value == null ? 0L : 1L;
    }
    long number = Boxes.number(value);
    boolean isReal = value instanceof Double || value instanceof Float;
    return isReal && ((Number) value).doubleValue() != number ? null : number;
  }

  void send(Wire wire) {
    byte[] words = message.getBytes(StandardCharsets.UTF_8);
    byte[] said = java.util.Arrays.copyOf(words, Math.min(words.length, MOST_MESSAGE_BYTES));
    byte[] printed = output.getBytes(StandardCharsets.UTF_8);
    int failure = KINDS.contains(kind) ? KINDS.indexOf(kind) : KINDS.size();
    long number = result == null ? 0 : result;
    wire.send(
        ~flags, started, started, 0, failure, phase, 0, 0, 0, result == null ? 0 : 1, number,
        number >> -1, 0, said.length, printed.length, dump.length, Math.max(started - 1, 0));
    wire.sendBytes(said);
    wire.sendBytes(printed);
    wire.send(dump);
  }
}
