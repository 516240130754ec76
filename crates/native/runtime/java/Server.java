package heapwright;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;

/**
 * The test program for Java. One thread takes requests and runs them, and another watches it. A
 * thread cannot be stopped, so after a call that hangs or exits, the JVM answers and then ends.
 */
final class Server implements Runnable {
  private static final long TICK_MILLIS = 20;

  /** A JVM's first cases wait for classes to be loaded and linked. */
  private static final long COLD_MILLIS = 500;

  /** A call that is kept from running by a busy machine gets this many times as long. */
  private static final long PATIENCE = 10;

  private final Wire wire = new Wire();
  private final Tail errors = new Tail();
  private final long limitMillis = wire.word();
  private final Thread worker = new Thread(null, this, "main", Trial.STACK_BYTES);
  private Runner runner;
  private Counter counter;

  /** The request in hand. Whoever answers it holds this object's lock. */
  private volatile Batch batch;

  private Server() {}

  public static void main(String[] args) throws InterruptedException {
    Server server = new Server();
    System.setOut(new PrintStream(OutputStream.nullOutputStream()));
    System.setErr(new PrintStream(server.errors, false, StandardCharsets.UTF_8));
    Runtime.getRuntime().addShutdownHook(new Thread(server::reportExit));
    server.worker.start();
    server.watch();
  }

  @Override
  public void run() {
    try {
      serve();
    } catch (Throwable thrown) {
      quit(Trial.describe(thrown));
    }
  }

  /** What this prints is shown if the JVM has not yet greeted. */
  private static void quit(String why) {
    new PrintStream(new FileOutputStream(FileDescriptor.err), true, StandardCharsets.UTF_8)
        .println(why);
    Runtime.getRuntime().halt(1);
  }

  private boolean[] truths() {
    boolean[] truths = new boolean[wire.number()];
    for (int i = 0; i < truths.length; i++) {
      truths[i] = wire.word() != 0;
    }
    return truths;
  }

  private void serve() throws Exception {
    if (wire.word() != 0) {
      counter = (Counter) Access.type("heapwright.Coverage").getDeclaredConstructor().newInstance();
      counter.start(wire);
    }
    runner = new Runner(wire);
    boolean[][] givesReference = {truths(), truths()};
    wire.send(0);
    while (true) {
      Batch next = new Batch(runner, wire, errors, givesReference);
      if (next.mode == Batch.COUNT) {
        next.outcome.dump = counter.report();
      } else {
        runner.enter(Runner.BUILDING);
        batch = next;
        next.run();
      }
      answer(next);
    }
  }

  private synchronized void answer(Batch done) throws java.io.IOException {
    batch = null;
    if (counter != null) {
      counter.save();
    }
    done.outcome.send(wire);
  }

  /** Answers for a worker that never will, unless it has moved on since this time. */
  private synchronized void giveUp(long clock, String kind, String what) {
    Batch stuck = batch;
    StackTraceElement[] stack = worker.getStackTrace();
    if (stuck == null || runner.clock() != clock) {
      return;
    }
    try {
      stuck.outcome.flags |= Outcome.SPENT | (kind.equals("crash") ? Outcome.DELIBERATE : 0);
      stuck.fail(kind, what, stack);
      answer(stuck);
    } catch (Throwable thrown) {
      quit(Trial.describe(thrown));
    }
    Runtime.getRuntime().halt(0);
  }

  private void reportExit() {
    if (runner != null) {
      giveUp(runner.clock(), "crash", Trial.EXITS);
    }
    quit("a class initialiser calls System.exit");
  }

  private void watch() throws InterruptedException {
    long clock = -1;
    long since = 0;
    long workBefore = -1;
    while (true) {
      Thread.sleep(TICK_MILLIS);
      long now = System.nanoTime() / 1_000_000;
      Batch current = batch;
      if (current == null || runner.clock() != clock) {
        clock = current == null ? -1 : runner.clock();
        since = now;
        workBefore = -1;
        continue;
      }
      long limit = limitMillis + (current.outcome.started <= 1 ? COLD_MILLIS : 0);
      workBefore = workBefore < 0 ? workMillis() : workBefore;
      boolean isWaiting = worker.getState() != Thread.State.RUNNABLE;
      if (now - since >= limit
          && (isWaiting || workMillis() - workBefore >= limit || now - since >= PATIENCE * limit)) {
        giveUp(clock, "timeout", Trial.HANGS);
      }
    }
  }

  /** The processor time that the JVM has had. */
  private static long workMillis() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toMillis();
  }
}
