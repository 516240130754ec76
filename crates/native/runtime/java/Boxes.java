package heapwright;

import java.util.ArrayList;
import java.util.List;

/**
 * Boxes, strings and enum constants. A heap has each as one word, laid out in `heap/src/boxes.rs`.
 * Where a word will not do, a box is spelt out: its kind, and then its number or its text.
 */
final class Boxes {
  /** The kinds. Spelt out, a reference may also be one of the last two. */
  private static final int BOOLEAN = 0;

  private static final int BYTE = 1;
  private static final int SHORT = 2;
  private static final int CHARACTER = 3;
  private static final int INTEGER = 4;
  private static final int LONG = 5;
  private static final int FLOAT = 6;
  private static final int DOUBLE = 7;
  private static final int STRING = 8;
  private static final int ENUM = 9;
  static final int NULL = 10;
  static final int OBJECT = 11;

  private static final int KIND_SHIFT = 48;
  private static final int FIRST_CODE = 0x4000;
  private static final int PAYLOAD_BITS = 44;
  private static final int ORDINAL_BITS = 16;

  private final Schema schema;
  private final List<Object> large = new ArrayList<>();
  private final List<String> numbered = new ArrayList<>();

  Boxes(Schema schema) {
    this.schema = schema;
  }

  /** Learns the values that have been too large for a word since the last request. */
  void readLarge(Wire wire) {
    for (int left = wire.number(); left > 0; left--) {
      int kind = wire.number();
      large.add(
          switch (kind) {
            case STRING -> wire.text().intern();
            case FLOAT -> Float.valueOf((float) Double.longBitsToDouble(wire.word()));
            case DOUBLE -> Double.valueOf(Double.longBitsToDouble(wire.word()));
            default -> box(kind, wire.word());
          });
    }
  }

  static boolean isBox(long word) {
    return word >>> KIND_SHIFT != 0;
  }

  Object of(long word) {
    long payload = word << -PAYLOAD_BITS >> -PAYLOAD_BITS;
    if ((word >>> PAYLOAD_BITS & 1) != 0) {
      return large.get((int) payload);
    }
    return box((int) (word >>> KIND_SHIFT) - FIRST_CODE, payload);
  }

  private Object box(int kind, long number) {
    return switch (kind) {
      case INTEGER -> Integer.valueOf((int) number);
      case BOOLEAN -> Boolean.valueOf(number != 0);
      case BYTE -> Byte.valueOf((byte) number);
      case SHORT -> Short.valueOf((short) number);
      case CHARACTER -> Character.valueOf((char) number);
      case LONG -> Long.valueOf(number);
      case FLOAT -> Float.valueOf(number);
      case DOUBLE -> Double.valueOf(number);
      case STRING -> string((int) number);
      default -> schema.layout((int) (number >> ORDINAL_BITS)).constant((char) number);
    };
  }

  /** Interned, as the literals of a reproducer are. */
  private String string(int number) {
    while (numbered.size() <= number) {
      numbered.add(Values.numbered(numbered.size()).intern());
    }
    return numbered.get(number);
  }

  /** Spells a box out. False for anything else, and for a constant of an unknown enum. */
  boolean write(Object o, Growing out) {
    if (o instanceof String text) {
      out.append(STRING);
      Wire.append(out, text);
    } else if (o instanceof Enum<?> constant) {
      Layout layout = schema.named(constant.getDeclaringClass());
      if (layout == null) {
        return false;
      }
      out.append(ENUM);
      out.append((long) layout.id << ORDINAL_BITS | constant.ordinal());
    } else if (o instanceof Float || o instanceof Double) {
      out.append(o instanceof Float ? FLOAT : DOUBLE);
      out.append(Double.doubleToLongBits(((Number) o).doubleValue()));
    } else if (Values.isValue(o)) {
      out.append(kindOf(o));
      out.append(number(o));
    }
    return Values.isValue(o);
  }

  private static int kindOf(Object box) {
    List<Class<?>> classes =
        List.of(Boolean.class, Byte.class, Short.class, Character.class, Integer.class, Long.class);
    return classes.indexOf(box.getClass());
  }

  /** What a primitive's box holds. */
  static long number(Object box) {
    if (box instanceof Number number) {
      return number.longValue();
    }
    return box instanceof Character letter ? letter : (Boolean) box ? 1 : 0;
  }
}
