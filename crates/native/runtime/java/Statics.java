package heapwright;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.Map;

/** Finds the state that the code under test keeps in static fields, and in what they lead to. */
final class Statics {
  /** It is put back before every case, so no more fields and elements than this are kept. */
  private static final int MOST = 1 << 16;

  private final Snapshot snapshot = new Snapshot();
  private final Map<Object, Object> seen = new IdentityHashMap<>();
  private final ArrayDeque<Object> pending = new ArrayDeque<>();
  private int room = MOST;

  private Statics() {}

  /** Initialises the classes. Only for the first few is a failure to do so an error. */
  static Snapshot of(String[] names, int needed) {
    ArrayDeque<Class<?>> classes = new ArrayDeque<>();
    for (int i = 0; i < names.length; i++) {
      try {
        Class<?> type = Access.type(names[i]);
        Slot.UNSAFE.ensureClassInitialized(type);
        classes.add(type);
      } catch (LinkageError broken) {
        if (i < needed) {
          throw broken;
        }
      }
    }
    Statics statics = new Statics();
    for (Class<?> type : classes) {
      statics.addFields(type, null);
    }
    while (!statics.pending.isEmpty() && statics.room > 0) {
      statics.addObject(statics.pending.remove());
    }
    return statics.snapshot;
  }

  /** Those that a class declares: of an object, or else the static ones. */
  private void addFields(Class<?> type, Object object) {
    for (Field field : fieldsOf(type)) {
      boolean isStatic = Modifier.isStatic(field.getModifiers());
      if (object == null ? isStatic && !field.isSynthetic() : !isStatic) {
        Slot slot = new Slot(field);
        Object holder = isStatic ? slot.base : object;
        if (!Modifier.isFinal(field.getModifiers())) {
          snapshot.save(holder, slot);
          room--;
        }
        follow(slot.width == 0 ? slot.get(holder) : null);
      }
    }
  }

  private static Field[] fieldsOf(Class<?> type) {
    try {
      return type.getDeclaredFields();
    } catch (LinkageError typeIsMissing) {
      return new Field[0];
    }
  }

  private void follow(Object object) {
    if (object != null && seen.put(object, object) == null) {
      pending.add(object);
    }
  }

  private void addObject(Object object) {
    Class<?> type = object.getClass();
    if (type.isArray() && Array.getLength(object) <= room) {
      room -= Array.getLength(object);
      snapshot.saveArray(object);
      for (Object element : object instanceof Object[] array ? array : new Object[0]) {
        follow(element);
      }
    }
    for (; !type.isArray() && isData(type); type = type.getSuperclass()) {
      addFields(type, object);
    }
  }

  /** The program's classes and the JDK's containers, but nothing that threads or files share. */
  private static boolean isData(Class<?> type) {
    String name = type.getName();
    if (!type.getModule().isNamed()) {
      return true;
    }
    return switch (type.getPackageName()) {
      case "java.lang" -> name.endsWith("StringBuilder") || name.endsWith("StringBuffer");
      case "java.util" -> !name.contains("Timer") && !name.contains("Weak");
      case "java.util.concurrent" -> name.contains(".Concurrent") || name.contains(".CopyOnWrite");
      case "java.util.concurrent.atomic" -> true;
      default -> false;
    };
  }
}
