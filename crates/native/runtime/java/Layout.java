package heapwright;

import java.lang.reflect.Array;

/** A class as a heap has it: a word for each field, or an array's elements side by side. */
final class Layout {
  final int id;
  final String name;

  /** Which fields are the `this$0` of an inner class, and are left out of heaps. */
  final boolean[] isOuter;

  private final String[] fields;

  /** These are known once it is {@link #loaded}. */
  Class<?> type;

  Slot[] slots;

  /** The bytes that an element takes in a heap. Zero unless it is an array. */
  int stride;

  private Object[] constants;

  Layout(Wire wire) {
    id = wire.number();
    name = wire.text();
    fields = wire.texts();
    isOuter = new boolean[fields.length];
    for (int i = 0; i < fields.length; i++) {
      isOuter[i] = wire.word() != 0;
    }
  }

  Layout loaded() {
    if (slots == null) {
      type = Access.type(name);
      Slot[] found = new Slot[fields.length];
      for (int i = 0; i < fields.length; i++) {
        found[i] = new Slot(Access.field(type, fields[i]));
      }
      if (type.isArray()) {
        int width = Slot.widthOf(type.getComponentType());
        stride = width == 0 ? Long.BYTES : width;
      }
      slots = found;
    }
    return this;
  }

  /** An object of so many bytes, all zero. No constructor runs. */
  Object make(int bytes) throws InstantiationException {
    return stride == 0
        ? Slot.UNSAFE.allocateInstance(type)
        : Array.newInstance(type.getComponentType(), bytes / stride);
  }

  Object constant(int ordinal) {
    if (constants == null) {
      constants = Access.type(name).getEnumConstants();
    }
    return constants[ordinal];
  }
}
