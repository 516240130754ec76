package heapwright;

import java.lang.reflect.Array;
import java.util.Arrays;

/** Decodes cases and builds their heaps. The encoding is described in `src/protocol.rs`. */
final class Input {
  /** These match `heapwright_heap::address`. */
  private static final long FIRST_WINDOW = 1L << 45;

  private static final int WINDOW_BITS = 24;

  private final Schema schema;
  private final Boxes boxes;

  /** What the last case changed in symbols. */
  private final Snapshot patched = new Snapshot();

  /** Those of the last case that was built. A symbol that is a field has none. */
  Object[] objects = new Object[0];

  private Layout[] layouts;
  private int[] sizes;
  private int[] starts;
  private long[] patches;

  /** The objects, then two words for each argument. */
  private long[] words;

  private int firstArgument;

  Input(Schema schema, Boxes boxes) {
    this.schema = schema;
    this.boxes = boxes;
  }

  /** Reads one case, and gives where the next starts. */
  int decode(long[] in, int start) {
    int at = start + 1;
    if (in[start] != 0) {
      return decodeLayout(in, at);
    }
    for (int first = 0; first < words.length; first += Long.SIZE) {
      for (long changed = in[at++]; changed != 0; changed &= changed - 1) {
        words[first + Long.numberOfTrailingZeros(changed)] = in[at++];
      }
    }
    return at;
  }

  private int decodeLayout(long[] in, int start) {
    int at = start;
    int count = (int) in[at++];
    objects = new Object[count];
    layouts = new Layout[count];
    sizes = new int[count];
    starts = new int[count];
    firstArgument = 0;
    for (int i = 0; i < count; i++, at += 2) {
      Layout layout = schema.layout((int) (in[at] >>> Integer.SIZE));
      layouts[i] = layout == null ? null : layout.loaded();
      sizes[i] = (int) in[at];
      starts[i] = (int) in[at + 1];
      firstArgument += (sizes[i] + Long.BYTES - 1) / Long.BYTES;
    }
    patches = Arrays.copyOfRange(in, at + 1, at + 1 + 3 * (int) in[at]);
    at += 1 + patches.length;
    words = Arrays.copyOfRange(in, at + 1, at + 1 + (int) in[at]);
    return at + 1 + words.length;
  }

  /** Takes back what the last case set in symbols. */
  void unpatch() {
    patched.restore();
    patched.clear();
  }

  /** Makes the current case's objects afresh. */
  void build() throws InstantiationException {
    Object[] made = new Object[objects.length];
    Slot[] symbols = schema.symbols;
    for (int i = 0; i < symbols.length; i++) {
      made[i] = layouts[i] == null ? null : symbols[i].get(symbols[i].base);
    }
    for (int i = symbols.length; i < made.length; i++) {
      made[i] = layouts[i].make(sizes[i]);
    }
    objects = made;
    for (int i = symbols.length; i < made.length; i++) {
      fill(i);
    }
    for (int at = 0; at < patches.length; at += 3) {
      patch((int) patches[at], patches[at + 1], patches[at + 2]);
    }
  }

  private void fill(int index) {
    Layout layout = layouts[index];
    Object object = objects[index];
    if (layout.stride > 0) {
      setElements(index, 0, sizes[index] / layout.stride);
    }
    Slot[] slots = layout.slots;
    for (int field = 0; field < slots.length; field++) {
      long word = words[starts[index] + field];
      if (word != 0) {
        store(object, slots[field], word);
      } else if (layout.isOuter[field]) {
        slots[field].set(object, outer(index, slots[field].field.getType()));
      }
    }
  }

  private void store(Object holder, Slot slot, long word) {
    if (slot.width == 0) {
      slot.set(holder, decoded(word));
    } else {
      slot.setBits(holder, word);
    }
  }

  private void setElements(int index, int from, int to) {
    if (objects[index] instanceof Object[] array) {
      for (int at = from; at < to; at++) {
        array[at] = decoded(words[starts[index] + at]);
      }
    } else {
      long stride = layouts[index].stride;
      long source = (long) starts[index] * Long.BYTES + from * stride;
      Slot.copy(words, source, objects[index], from * stride, (to - from) * stride);
    }
  }

  /** The first other object of an inner object's outer class. */
  private Object outer(int inner, Class<?> type) {
    for (int i = schema.symbols.length; i < objects.length; i++) {
      if (i != inner && type.isInstance(objects[i])) {
        return objects[i];
      }
    }
    return null;
  }

  /** Sets the parts of a symbol that start within these bits. */
  private void patch(int index, long from, long to) {
    Layout layout = layouts[index];
    Object object = objects[index];
    if (layout == null) {
      Slot field = schema.symbols[index];
      patched.save(field.base, field);
      store(field.base, field, words[starts[index]]);
      return;
    } else if (object == null) {
      throw new IllegalArgumentException(schema.symbols[index].field.getName() + " is null");
    }
    int step = Byte.SIZE * (layout.stride > 0 ? layout.stride : Long.BYTES);
    int first = (int) ((from + step - 1) / step);
    int end = (int) ((to + step - 1) / step);
    if (layout.stride > 0) {
      patched.saveArray(object);
      setElements(index, first, java.util.Objects.checkIndex(end, Array.getLength(object) + 1));
    }
    for (int field = first; field < Math.min(end, layout.slots.length); field++) {
      patched.save(object, layout.slots[field]);
      store(object, layout.slots[field], words[starts[index] + field]);
    }
  }

  private Object decoded(long word) {
    if (word == 0) {
      return null;
    } else if (Boxes.isBox(word)) {
      return boxes.of(word);
    }
    return objects[(int) (word - FIRST_WINDOW >> WINDOW_BITS)];
  }

  long integer(int argument) {
    return words[firstArgument + 2 * argument];
  }

  Object reference(int argument) {
    return decoded(integer(argument));
  }
}
