package heapwright;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import jdk.internal.misc.Unsafe;

/** A field, read and written whatever its modifiers, its class and its module. */
final class Slot {
  static final Unsafe UNSAFE = Unsafe.getUnsafe();

  final Field field;

  /** What holds the field, if it is static. */
  final Object base;

  /** In bytes, and zero for a reference. */
  final int width;

  private final Class<?> type;
  private final long offset;

  Slot(Field field) {
    this.field = field;
    boolean isStatic = Modifier.isStatic(field.getModifiers());
    if (isStatic) {
      UNSAFE.ensureClassInitialized(field.getDeclaringClass());
    }
    base = isStatic ? UNSAFE.staticFieldBase(field) : null;
    offset = isStatic ? UNSAFE.staticFieldOffset(field) : UNSAFE.objectFieldOffset(field);
    type = field.getType();
    width = widthOf(type);
  }

  static int widthOf(Class<?> type) {
    return type.isPrimitive() ? UNSAFE.arrayIndexScale(type.arrayType()) : 0;
  }

  Object get(Object holder) {
    return UNSAFE.getReference(holder, offset);
  }

  void set(Object holder, Object value) {
    UNSAFE.putReference(holder, offset, type.cast(value));
  }

  long bits(Object holder) {
    return switch (width) {
      case Byte.BYTES -> Byte.toUnsignedLong(UNSAFE.getByte(holder, offset));
      case Short.BYTES -> UNSAFE.getChar(holder, offset);
      case Integer.BYTES -> Integer.toUnsignedLong(UNSAFE.getInt(holder, offset));
      default -> UNSAFE.getLong(holder, offset);
    };
  }

  void setBits(Object holder, long bits) {
    switch (width) {
      case Byte.BYTES -> UNSAFE.putByte(holder, offset, (byte) bits);
      case Short.BYTES -> UNSAFE.putShort(holder, offset, (short) bits);
      case Integer.BYTES -> UNSAFE.putInt(holder, offset, (int) bits);
      default -> UNSAFE.putLong(holder, offset, bits);
    }
  }

  /** Copies bytes between two arrays of primitives, which must both have them. */
  static void copy(Object from, long fromByte, Object to, long toByte, long bytes) {
    long source = UNSAFE.arrayBaseOffset(from.getClass()) + fromByte;
    UNSAFE.copyMemory(from, source, to, UNSAFE.arrayBaseOffset(to.getClass()) + toByte, bytes);
  }
}
