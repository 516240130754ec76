/** Enums, strings, covariant arrays, a sentinel, and classes that stand in for each other. */
class Drawing {
  enum Pen {
    THIN,
    THICK,
    DOTTED
  }

  abstract static class Mark {
    Mark next;
    Pen pen;
  }

  static class Dot extends Mark {
    Long weight;
  }

  static class Label extends Mark {
    String text;
    Dot anchor;
  }

  static final Mark END = new Dot();

  Mark first;
  byte[] flags;
  Object[] cache;
  Boolean visible;
}
