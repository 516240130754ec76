package heapwright;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;

/** What some fields and arrays held, so that it can be put back. */
final class Snapshot {
  /** Without a slot, the holder is an array and the value is a copy of it. */
  private record Saved(Object holder, Slot slot, Object value, long bits) {}

  private final List<Saved> all = new ArrayList<>();

  void save(Object holder, Slot slot) {
    boolean isReference = slot.width == 0;
    Object value = isReference ? slot.get(holder) : null;
    all.add(new Saved(holder, slot, value, isReference ? 0 : slot.bits(holder)));
  }

  void saveArray(Object array) {
    int length = Array.getLength(array);
    if (length > 0) {
      Object copy = Array.newInstance(array.getClass().getComponentType(), length);
      System.arraycopy(array, 0, copy, 0, length);
      all.add(new Saved(array, null, copy, length));
    }
  }

  void restore() {
    for (int i = all.size() - 1; i >= 0; i--) {
      Saved saved = all.get(i);
      if (saved.slot == null) {
        System.arraycopy(saved.value, 0, saved.holder, 0, (int) saved.bits);
      } else if (saved.slot.width > 0) {
        saved.slot.setBits(saved.holder, saved.bits);
      } else if (saved.slot.get(saved.holder) != saved.value) {
        saved.slot.set(saved.holder, saved.value);
      }
    }
  }

  void clear() {
    all.clear();
  }
}
