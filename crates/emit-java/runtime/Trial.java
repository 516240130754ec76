package heapwright;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs some statements as a whole program, which exits with 0 only if they come to their end. */
final class Trial {
  /** Deep recursion overflows here exactly where it does when many cases are run. */
  static final long STACK_BYTES = 8 << 20;

  /** What a program does. */
  interface Statements {
    void execute() throws Throwable;
  }

  private Trial() {}

  static void meet(Operation op) {
    op.before();
    op.call();
    op.after();
  }

  static void run(long seconds, Statements statements) throws InterruptedException {
    Runnable body =
        () -> {
          try {
            statements.execute();
          } catch (Throwable thrown) {
            throw Access.rethrow(thrown);
          }
        };
    FutureTask<?> task = new FutureTask<>(body, null);
    Thread thread = new Thread(null, task, "trial", STACK_BYTES);
    Runnable onExit = () -> fail("crash", "the call ends the program", thread.getStackTrace());
    Runtime.getRuntime().addShutdownHook(new Thread(onExit));
    thread.start();
    try {
      task.get(seconds, TimeUnit.SECONDS);
    } catch (TimeoutException late) {
      fail("timeout", "the call does not return", thread.getStackTrace());
    } catch (ExecutionException ended) {
      Throwable thrown = ended.getCause();
      if (thrown instanceof Failure failure) {
        Throwable cause = failure.getCause() == null ? failure : failure.getCause();
        fail(failure.kind, failure.getMessage(), cause.getStackTrace());
      }
      fail("crash", "the call throws " + thrown, thrown.getStackTrace());
    }
    System.out.println("passed");
    Runtime.getRuntime().halt(0);
  }

  private static void fail(String kind, String what, StackTraceElement[] stack) {
    System.out.flush();
    System.err.println("\nFAILED (" + kind + "): " + what);
    for (int i = 0; i < Math.min(stack.length, 64); i++) {
      System.err.println("\tat " + stack[i]);
    }
    Runtime.getRuntime().halt(1);
  }
}
