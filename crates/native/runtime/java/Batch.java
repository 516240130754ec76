package heapwright;

/** Carries out one request. It ends at the first case that fails. */
final class Batch {
  /** The modes, as in `src/protocol.rs`. */
  private static final int CONFIRM = 1;

  private static final int PURE = 2;
  private static final int SURVEY = 3;
  private static final int SURVEY_ALONE = 4;
  static final int COUNT = 5;

  /** What a survey writes for each case, as `runtime/survey.h` does. */
  private static final int GAVE_POSITIVE = 1;

  private static final int GAVE_NEGATIVE = 2;
  private static final int STOPPED = 3;

  /** Loading and linking take identity hash codes too, but not on this many runs in a row. */
  private static final int SURE_RUNS = 3;

  /** How often a case that takes them is tried when it is confirmed, and for how long at most. */
  private static final int TRIALS = 200;

  private static final long TRIAL_NANOS = 2_000_000_000;

  final int mode;
  final Outcome outcome = new Outcome();

  private final Runner runner;
  private final Wire wire;
  private final Tail errors;

  /** Each case is announced, because the last attempt ended the JVM without a word. */
  private final boolean isCareful;

  private final int index;
  private final boolean givesReference;
  private final int cases;
  private final Growing survey = new Growing();

  /** It is let go when memory runs out, so that there is room to say so. */
  private static byte[] reserve = new byte[1 << 22];

  private static long[] words = {};

  Batch(Runner runner, Wire wire, Tail errors, boolean[][] givesReference) {
    this.runner = runner;
    this.wire = wire;
    this.errors = errors;
    isCareful = wire.word() != 0;
    runner.boxes.readLarge(wire);
    mode = wire.number();
    index = wire.number();
    cases = wire.number();
    int script = wire.number();
    int length = wire.number();
    words = wire.words(script, words);
    words = wire.words(length - script, words);
    this.givesReference = mode != COUNT && givesReference[mode == PURE ? 1 : 0][index];
  }

  private boolean isAlone() {
    return mode == CONFIRM || mode == SURVEY_ALONE;
  }

  void run() {
    errors.take();
    try {
      for (int at = 0; outcome.started < cases; ) {
        outcome.started++;
        if (isCareful) {
          wire.send(outcome.started);
        }
        runner.enter(Runner.BUILDING);
        at = runner.input.decode(words, at);
        runCase();
      }
      outcome.phase = Runner.AFTER;
      collect();
    } catch (Throwable thrown) {
      blame(thrown);
    }
    if (mode == CONFIRM && runner.hashed && (outcome.flags & Outcome.SPENT) == 0) {
      tryOtherHashes();
    }
  }

  private void runCase() throws InstantiationException {
    if (mode == PURE) {
      runPure();
    } else if (mode == SURVEY) {
      survey.append(surveyed());
    } else {
      int runs = 0;
      do {
        runner.prepare(index);
        runner.finish();
      } while (runner.hashed && outcome.flags == 0 && !isAlone() && ++runs < SURE_RUNS);
      outcome.flags |= runs == SURE_RUNS ? Outcome.HASHES : 0;
    }
  }

  private void runPure() throws InstantiationException {
    int runs = 0;
    Object result = runner.callPure(index);
    for (boolean isSame = true; runner.hashed && isSame && ++runs < TRIALS; ) {
      isSame = Values.isValue(result) && result.equals(runner.callPure(index));
      outcome.flags |= isSame || !Values.isValue(result) ? 0 : Outcome.UNSTEADY;
    }
    outcome.result = Outcome.number(result, givesReference);
    outcome.dump = givesReference ? runner.dump().ofValue(result) : outcome.dump;
  }

  private int surveyed() throws InstantiationException {
    runner.prepare(index);
    try {
      runner.finish();
    } catch (Throwable thrown) {
      if (runner.phase() == Runner.DURING && Trial.isDeliberate(thrown)) {
        return STOPPED;
      }
      throw thrown;
    }
    Long number = Outcome.number(runner.operation.result(), givesReference);
    return number == null || number > 0 ? GAVE_POSITIVE : number < 0 ? GAVE_NEGATIVE : 0;
  }

  private void tryOtherHashes() {
    long end = System.nanoTime() + TRIAL_NANOS;
    for (int trial = 1; trial < TRIALS && System.nanoTime() < end; trial++) {
      Throwable failure = null;
      try {
        runner.prepare(index);
        runner.finish();
      } catch (Throwable thrown) {
        failure = thrown;
      }
      if (!runner.hashed) {
        return;
      }
      outcome.flags |= trial >= SURE_RUNS ? Outcome.HASHES : 0;
      if (outcome.hasFailed() != (failure != null)) {
        if (failure != null) {
          blame(failure);
        }
        outcome.flags |= Outcome.UNSTEADY;
        return;
      }
    }
  }

  private void blame(Throwable thrown) {
    if (thrown instanceof OutOfMemoryError && reserve != null) {
      reserve = null;
      outcome.flags |= Outcome.SPENT;
    }
    if (runner.phase() == Runner.BUILDING) {
      fail("limit", "its input cannot be built: " + Trial.describe(thrown), thrown.getStackTrace());
    } else if (thrown instanceof Failure failure) {
      Throwable cause = failure.getCause();
      boolean isCheck = failure.kind.equals("check");
      outcome.kind = failure.kind;
      outcome.message = isCheck ? failure.where : failure.getMessage();
      String how = cause == null ? "" : "it throws " + Trial.describe(cause);
      close(how, (cause == null ? failure : cause).getStackTrace());
    } else {
      outcome.flags |= Trial.isDeliberate(thrown) ? Outcome.DELIBERATE : 0;
      fail("crash", "the call throws " + Trial.describe(thrown), thrown.getStackTrace());
    }
  }

  /** Ends the batch with its current case. In a validator, any mishap fails that one's check. */
  void fail(String kind, String what, StackTraceElement[] stack) {
    String check = runner.operation instanceof Walk walk ? walk.validating : null;
    outcome.kind = check == null ? kind : "check";
    outcome.message = check == null ? what : check;
    close(check == null ? what : what.replace("the call", "it"), stack);
  }

  private void close(String what, StackTraceElement[] stack) {
    outcome.phase = Math.max(runner.phase(), Runner.BEFORE);
    collect();
    if (isAlone()) {
      outcome.output += Trial.account(outcome.kind, what, stack);
    }
  }

  /** Gathers what the mode asks for. */
  private void collect() {
    Operation operation = runner.operation;
    boolean hasReturned = operation != null && outcome.phase == Runner.AFTER;
    if (mode == SURVEY) {
      outcome.dump = survey.done().items();
    } else if (isAlone()) {
      outcome.output = errors.take();
      Object result = hasReturned ? operation.result() : null;
      outcome.result = hasReturned ? Outcome.number(result, givesReference) : null;
      outcome.flags |= hasReturned && operation.threw() ? Outcome.THREW : 0;
      try {
        outcome.dump = outcome.phase > Runner.BEFORE ? runner.dump().ofHeap(result) : outcome.dump;
      } catch (OutOfMemoryError | LinkageError unreadable) {
        outcome.dump = new long[0];
      }
    }
  }
}
