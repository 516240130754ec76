package heapwright;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs some statements as a whole program, which exits with 0 only if they come to their end. */
final class Trial {
  /** Deep recursion overflows here exactly where it does when many cases are run. */
  static final long STACK_BYTES = 8 << 20;

  static final String EXITS = "the call ends the program with System.exit";
  static final String HANGS = "the call does not return";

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
    Runnable onExit = () -> fail("crash", EXITS, thread.getStackTrace());
    Runtime.getRuntime().addShutdownHook(new Thread(onExit));
    thread.start();
    try {
      task.get(seconds, TimeUnit.SECONDS);
    } catch (TimeoutException late) {
      fail("timeout", HANGS, thread.getStackTrace());
    } catch (ExecutionException ended) {
      Throwable thrown = ended.getCause();
      if (thrown instanceof Failure failure) {
        Throwable cause = failure.getCause() == null ? failure : failure.getCause();
        fail(failure.kind, failure.getMessage(), cause.getStackTrace());
      }
      fail("crash", "the call throws " + describe(thrown), thrown.getStackTrace());
    }
    System.out.println("passed");
    Runtime.getRuntime().halt(0);
  }

  /** Whether code that throws this means to, as a validator may, and has not tripped. */
  static boolean isDeliberate(Throwable thrown) {
    return thrown instanceof AssertionError
        || !(thrown instanceof Error
            || thrown instanceof NullPointerException
            || thrown instanceof IndexOutOfBoundsException
            || thrown instanceof ClassCastException
            || thrown instanceof ArithmeticException
            || thrown instanceof NegativeArraySizeException
            || thrown instanceof ArrayStoreException);
  }

  /** An exception and its cause, on one line. Asking for its message runs the program's code. */
  static String describe(Throwable thrown) {
    String text = thrown.getClass().getName();
    try {
      text = thrown + (thrown.getCause() == null ? "" : ", caused by " + thrown.getCause());
    } catch (RuntimeException | StackOverflowError unspeakable) {
      text += ", whose message cannot be had";
    }
    text = text.replace('\n', ' ').replace('\r', ' ');
    return text.length() > 300 ? text.substring(0, 300) + "..." : text;
  }

  static String account(String kind, String what, StackTraceElement[] stack) {
    StringBuilder text = new StringBuilder("\nFAILED (" + kind + "): " + what + "\n");
    for (int i = 0; i < Math.min(stack.length, 64); i++) {
      text.append("\tat ").append(stack[i]).append('\n');
    }
    return text.toString();
  }

  private static void fail(String kind, String what, StackTraceElement[] stack) {
    System.out.flush();
    System.err.print(account(kind, what, stack));
    System.err.flush();
    Runtime.getRuntime().halt(1);
  }
}
