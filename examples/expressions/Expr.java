/** Expressions over integers and truth values, which print themselves as Java. */
public abstract class Expr {
  public abstract String print();

  enum Arithmetic {
    PLUS,
    TIMES
  }

  static final class Literal extends Expr {
    int value;

    @Override
    public String print() {
      return String.valueOf(value);
    }
  }

  static final class Truth extends Expr {
    boolean value;

    @Override
    public String print() {
      return String.valueOf(value);
    }
  }

  static final class Not extends Expr {
    Expr operand;

    @Override
    public String print() {
      return "!" + operand.print();
    }
  }

  abstract static class Binary extends Expr {
    Expr left;
    Expr right;

    abstract String symbol();

    @Override
    public String print() {
      return "(" + left.print() + " " + symbol() + " " + right.print() + ")";
    }
  }

  static final class Calculation extends Binary {
    Arithmetic operator;

    @Override
    String symbol() {
      return operator == Arithmetic.PLUS ? "+" : "*";
    }
  }

  static final class Equality extends Binary {
    @Override
    String symbol() {
      return "==";
    }
  }

  static final class Conditional extends Expr {
    Expr condition;
    Expr then;
    Expr otherwise;

    @Override
    public String print() {
      return "(" + condition.print() + " ? " + then.print() + " : " + otherwise.print() + ")";
    }
  }
}
