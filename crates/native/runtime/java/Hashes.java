package heapwright;

/**
 * Tells whether this thread has given any object an identity hash code. HotSpot draws them from a
 * xorshift generator of the thread's own, so four in a row foretell the next, unless another came
 * between.
 */
final class Hashes {
  /** A code lacks the generator's top bit, on which two bits of a later one depend. */
  private static final int FORETOLD = Integer.MAX_VALUE & ~(1 << 12 | 1 << 23);

  private int oldest;
  private int older;
  private int newer;
  private int newest;

  /** False on a JVM that draws them in another way. */
  private boolean works = true;

  Hashes() {
    wereDrawn();
    wereDrawn();
    works = !wereDrawn();
  }

  private void draw() {
    oldest = older;
    older = newer;
    newer = newest;
    newest = System.identityHashCode(new Object());
  }

  /** Since this was last asked. */
  boolean wereDrawn() {
    if (!works) {
      return false;
    }
    int mixed = oldest ^ oldest << 11;
    int expected = newest ^ newest >>> 19 ^ mixed ^ mixed >>> 8;
    draw();
    if (((expected ^ newest) & FORETOLD) == 0) {
      return false;
    }
    draw();
    draw();
    draw();
    return true;
  }
}
