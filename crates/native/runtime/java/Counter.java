package heapwright;

import java.io.IOException;

/** Counts lines and branches. `Coverage` does so with JaCoCo, and is built only if it is there. */
abstract class Counter {
  /** This comes before any class of the program is loaded. */
  abstract void start(Wire wire) throws Exception;

  /** Moves the counts so far to a file, where they outlast this JVM. */
  abstract void save() throws IOException;

  abstract long[] report() throws IOException;
}
