class Bag {
  static class Cell {
    Cell next;
    Object item;
    boolean marked;
  }

  Cell first;
  int size;
  int limit;
  long edits;
  String summary;
  Cell cursor;

  void add(Object item) {
    Cell cell = new Cell();
    cell.item = item;
    cell.next = first;
    cursor = first = cell;
    summary = null;
    edits++;
    if (++size > limit) {
      limit = 2 * size;
    }
  }

  String describe() {
    long seen = edits;
    if (summary == null) {
      summary = "a bag of " + size;
    }
    assert seen == edits;
    return summary;
  }
}
