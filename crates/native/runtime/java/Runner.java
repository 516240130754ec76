package heapwright;

import java.util.concurrent.atomic.AtomicLong;

/** Runs one case at a time, each from the same state. Other threads may ask how it stands. */
final class Runner {
  /** The phases. The first is while the input is built. */
  static final int BUILDING = 0;

  static final int BEFORE = 1;
  static final int DURING = 2;
  static final int AFTER = 3;

  final Boxes boxes;
  final Input input;

  /** The op that is running, or that ran last. */
  Operation operation;

  /** The last call gave some object its identity hash code. */
  boolean hashed;

  /** It goes up with each phase, which is in its two low bits. */
  private final AtomicLong clock = new AtomicLong();

  private final Schema schema;
  private final Snapshot statics;
  private final Subject subject;
  private final Hashes hashes = new Hashes();

  Runner(Wire wire) throws ReflectiveOperationException {
    schema = new Schema(wire);
    boxes = new Boxes(schema);
    input = new Input(schema, boxes);
    statics = Statics.of(wire.texts(), wire.number());
    subject = (Subject) Access.type("heapwright.Checker").getDeclaredConstructor().newInstance();
  }

  long clock() {
    return clock.get();
  }

  int phase() {
    return (int) clock() & AFTER;
  }

  void enter(int phase) {
    clock.lazySet((clock() | AFTER) + 1 + phase);
  }

  private void build() throws InstantiationException {
    enter(BUILDING);
    operation = null;
    hashed = false;
    Thread.interrupted();
    input.unpatch();
    statics.restore();
    input.build();
  }

  /** Builds the current case, and runs the statements above the call. */
  void prepare(int op) throws InstantiationException {
    build();
    operation = subject.operation(op, input);
    enter(BEFORE);
    operation.before();
  }

  void finish() {
    hashes.wereDrawn();
    enter(DURING);
    try {
      operation.call();
    } finally {
      hashed = hashes.wereDrawn();
    }
    enter(AFTER);
    operation.after();
  }

  Object callPure(int function) throws InstantiationException {
    build();
    hashes.wereDrawn();
    enter(DURING);
    Object result = subject.pure(function, input);
    hashed = hashes.wereDrawn();
    return result;
  }

  Dump dump() {
    return new Dump(schema, boxes, input.objects);
  }
}
