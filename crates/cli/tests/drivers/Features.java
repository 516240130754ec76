import java.util.*;
import java.util.function.*;

/** One part for each family of bytecode. */
class Features {
  interface Shape {
    int sides();

    default String name() {
      return sides() + "-gon";
    }
  }

  abstract static class Base implements Shape {
    @Override
    public String name() {
      return "base " + Shape.super.name();
    }
  }

  static class Square extends Base {
    public int sides() {
      return 4;
    }
  }

  record Point(int x, long y, String tag) implements Comparable<Point> {
    public int compareTo(Point other) {
      return Long.compare(y, other.y);
    }
  }

  enum Colour {
    RED,
    GREEN {
      @Override
      int weight() {
        return 7;
      }
    },
    BLUE;

    int weight() {
      return ordinal();
    }
  }

  static class Late {
    static final int[] SQUARES = new int[8];

    static {
      Arrays.setAll(SQUARES, i -> i * i);
    }
  }

  int field = 3;

  class Inner {
    int twice() {
      return field *= 2;
    }
  }

  static String thrown(Runnable work) {
    try {
      work.run();
      return "nothing";
    } catch (ArithmeticException | ClassCastException | AssertionError caught) {
      return caught.getClass().getName();
    } catch (RuntimeException caught) {
      return "other " + caught.getClass().getSimpleName();
    }
  }

  static int unwinds(int n, StringBuilder log) {
    try (AutoCloseable resource = () -> log.append('c')) {
      if (n % 2 == 0) throw new IllegalStateException("even " + n);
      return n;
    } catch (Exception caught) {
      log.append(caught.getMessage());
      return -n;
    } finally {
      log.append('f');
    }
  }

  static String describe(int part, int n) {
    long wide = 0x9e3779b97f4a7c15L * (n + 1);
    int narrow = (int) wide;
    switch (part) {
      case 0:
        return narrow / -7 + " " + narrow % -7 + " " + (narrow >> 33) + " " + (narrow >>> n) + " "
            + (wide << 65) + " " + (byte) narrow + " " + (int) (char) narrow + " "
            + Integer.MIN_VALUE / (n - n - 1) + " " + Long.numberOfLeadingZeros(wide);
      case 1:
        double real = n / 3.0, nan = 0.0 / (n - n);
        return (int) (real * 1e12) + " " + (long) nan + " " + (nan < 1) + (nan >= 1) + " "
            + Float.floatToIntBits((float) real % 0.25f) + " " + Math.round(Math.sqrt(n) * 100);
      case 2:
        Shape anonymous = () -> n;
        return new Square().name() + anonymous.name() + (anonymous instanceof Base);
      case 3:
        Point point = new Point(n, wide, "é" + n);
        return point + " " + point.hashCode() + point.equals(new Point(n, wide, "é" + n))
            + point.compareTo(new Point(0, 0, null));
      case 4:
        Colour colour = Colour.values()[n % 3];
        return colour + " " + colour.weight() + Colour.valueOf("BLUE").compareTo(colour)
            + switch (colour) { case RED -> 'r'; case GREEN -> 'g'; default -> '?'; }
            + EnumSet.range(Colour.RED, colour);
      case 5:
        Features outer = new Features();
        return Late.SQUARES[n] + " " + outer.new Inner().twice() + outer.field;
      case 6:
        Object[] strings = new String[n];
        return thrown(() -> strings[1] = 1) + thrown(() -> ((String) (Object) n).length())
            + thrown(() -> Integer.valueOf(1 / n)) + thrown(() -> ((int[]) null).clone())
            + thrown(() -> new int[n - 2].clone()) + thrown(() -> { assert n < 2 : n; });
      case 7:
        StringBuilder log = new StringBuilder();
        return unwinds(n, log) + log.reverse().toString();
      case 8:
        long[][] grid = new long[n + 1][3];
        grid[n][2] = wide;
        System.arraycopy(grid[n], 1, grid[n], 0, 2);
        return Arrays.deepToString(grid) + Arrays.hashCode(grid[0].clone());
      case 9:
        Integer small = n, large = 1000 + n;
        return (small == Integer.valueOf(n)) + " " + large.equals(1000L + n) + large.hashCode()
            + Character.valueOf((char) ('a' + n)).compareTo('b') + Boolean.valueOf(n > 1);
      case 10:
        String text = "añb,c€".repeat(n + 1);
        return text.indexOf('€') + text.substring(n).replace('b', 'x') + text.compareTo("añc")
            + String.join("|", text.split(",")) + Integer.parseInt("-" + n)
            + switch (text) { case "añb,c€" -> 1; default -> 2; };
      case 11:
        Function<Integer, Supplier<Long>> curried = x -> () -> x + wide;
        BiFunction<String, Integer, Character> at = String::charAt;
        Supplier<List<Long>> make = ArrayList::new;
        List<Long> made = make.get();
        made.add(curried.andThen(Supplier::get).apply(n));
        return made + "" + at.apply("wxyz", n);
      case 12:
        List<String> words = new ArrayList<>(List.of("pear", "fig", "apple", "kiwi" + n));
        words.sort(Comparator.comparing(String::length).thenComparing(Comparator.reverseOrder()));
        return words + "" + new HashSet<>(words) + Collections.max(words);
      default:
        return "" + java.util.stream.IntStream.range(0, 9 + n).filter(i -> i % 2 == 0).boxed().toList();
    }
  }

  static long run(int part, int seed) {
    return describe(part, seed).hashCode();
  }

  public static void main(String[] args) {
    for (int part = 0; part < Integer.parseInt(args[0]); part++) {
      for (int seed = 0; seed < Integer.parseInt(args[1]); seed++) {
        System.out.println(part + " " + seed + " " + run(part, seed));
      }
    }
  }
}
