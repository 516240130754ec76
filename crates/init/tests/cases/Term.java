public interface Term {
  int value();

  record Constant(int number) implements Term {
    public int value() {
      return number;
    }
  }

  record Sum(Term left, Term right) implements Term {
    public int value() {
      return left.value() + right.value();
    }
  }
}
