/** A list that only its factory can start, which changes the number that it is given. */
public final class Link {
  private Link next;
  private int value;

  private Link(Link next, int value) {
    this.next = next;
    this.value = value;
  }

  /** Holds twice the number, and one more if that is to be odd. */
  public static Link doubling(int half, boolean odd) {
    return new Link(null, odd ? 2 * half + 1 : 2 * half);
  }

  public Link next() {
    return next;
  }

  public int value() {
    return value;
  }

  /** Takes the place of all that follows. */
  public void append(int value) {
    next = new Link(null, value);
  }

  public Link prepend(int value) {
    return new Link(this, value);
  }

  /** The goal: three equations over three links. */
  static boolean isWanted(Link a) {
    Link b = a.next;
    Link c = b.next;
    return a.value - b.value == 100 && b.value - c.value == 200 && a.value + c.value == 800;
  }
}
