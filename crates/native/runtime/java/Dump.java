package heapwright;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** Writes the heap that a call left. `src/java/aftermath.rs` reads it. */
final class Dump {
  private static final int MOST_NEW_OBJECTS = 10_000;
  private static final int MOST_ELEMENTS = 1 << 20;

  private final Schema schema;
  private final Boxes boxes;
  private final List<Object> objects = new ArrayList<>();
  private final Map<Object, Integer> numbers = new IdentityHashMap<>();
  private final Growing out = new Growing();
  private final int limit;
  private long elements;

  /** The objects of the input keep their numbers. */
  Dump(Schema schema, Boxes boxes, Object[] input) {
    this.schema = schema;
    this.boxes = boxes;
    for (Object object : input) {
      numbers.putIfAbsent(object, objects.size());
      objects.add(object);
    }
    limit = input.length + MOST_NEW_OBJECTS;
  }

  /** One reference alone. */
  long[] ofValue(Object value) {
    reference(value);
    return out.done().items();
  }

  /** The result, and then every object. Nothing if there is too much. */
  long[] ofHeap(Object result) {
    reference(result);
    for (int index = 0; index < objects.size(); index++) {
      Object object = objects.get(index);
      if (index >= schema.symbols.length) {
        object(object, schema.nearest(object.getClass()));
      } else if (schema.referents[index] == null) {
        field(schema.symbols[index].base, schema.symbols[index]);
      } else {
        object(object, schema.referents[index].loaded());
      }
      if (objects.size() > limit || elements > MOST_ELEMENTS) {
        return new long[0];
      }
    }
    return out.done().items();
  }

  /** Its class, how many fields or elements follow, and those. A primitive array's are packed. */
  private void object(Object object, Layout layout) {
    out.append(layout.id);
    if (object == null || layout.stride == 0) {
      int fields = object == null ? 0 : layout.slots.length;
      out.append(fields);
      for (int i = 0; i < fields; i++) {
        if (layout.isOuter[i]) {
          reference(null);
        } else {
          field(object, layout.slots[i]);
        }
      }
      return;
    }
    int length = Array.getLength(object);
    out.append(length);
    elements += length;
    if (elements <= MOST_ELEMENTS && object instanceof Object[] array) {
      for (Object element : array) {
        reference(element);
      }
    } else if (elements <= MOST_ELEMENTS) {
      long[] packed = new long[(length * layout.stride + Long.BYTES - 1) / Long.BYTES];
      Slot.copy(object, 0, packed, 0, (long) length * layout.stride);
      for (long word : packed) {
        out.append(word);
      }
    }
  }

  private void field(Object holder, Slot slot) {
    if (slot.width == 0) {
      reference(slot.get(holder));
    } else {
      out.append(slot.bits(holder));
    }
  }

  private void reference(Object value) {
    if (value == null) {
      out.append(Boxes.NULL);
    } else if (!boxes.write(value, out)) {
      if (numbers.putIfAbsent(value, objects.size()) == null) {
        objects.add(value);
      }
      out.append(Boxes.OBJECT);
      out.append(numbers.get(value));
    }
  }
}
