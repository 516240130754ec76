package heapwright;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/** Builds an input field by field. No constructor runs, so the fields alone decide its state. */
final class Heap {
  private Heap() {}

  static Object make(Class<?> type) {
    try {
      Class<?> unsafe = Access.type("sun.misc.Unsafe");
      Object instance = Access.valueOf(Access.opened(unsafe, "theUnsafe"));
      return unsafe.getMethod("allocateInstance", Class.class).invoke(instance, type);
    } catch (ReflectiveOperationException failed) {
      throw Access.rethrow(failed.getCause() == null ? failed : failed.getCause());
    }
  }

  static Object makeArray(Class<?> type, int length) {
    return Array.newInstance(type.getComponentType(), length);
  }

  static Object get(Object o, String name) {
    return Access.read(Access.opened(o.getClass(), name), o);
  }

  static Object get(Object array, int index) {
    return Array.get(array, index);
  }

  static void set(Object array, int index, Object value) {
    Array.set(array, index, value);
  }

  static void set(Object o, String name, Object value) {
    store(Access.opened(o.getClass(), name), o, value);
  }

  static void setStatic(Object field, Object value) {
    store((Field) field, null, value);
  }

  private static void store(Field field, Object o, Object value) {
    try {
      if (o == null ? Modifier.isFinal(field.getModifiers()) : o instanceof Record) {
        force(field, o, value);
      } else {
        field.set(o, value);
      }
    } catch (ReflectiveOperationException failed) {
      throw Access.rethrow(failed);
    }
  }

  /** Reflection refuses such a field. This needs --add-opens java.base/jdk.internal.misc. */
  private static void force(Field field, Object o, Object value)
      throws ReflectiveOperationException {
    Class<?> unsafe = Access.type("jdk.internal.misc.Unsafe");
    Object instance = unsafe.getMethod("getUnsafe").invoke(null);
    Object base = o;
    if (o == null) {
      Access.valueOf(field);
      base = unsafe.getMethod("staticFieldBase", Field.class).invoke(instance, field);
    }
    String locate = o == null ? "staticFieldOffset" : "objectFieldOffset";
    Object offset = unsafe.getMethod(locate, Field.class).invoke(instance, field);
    Class<?> type = field.getType().isPrimitive() ? field.getType() : Object.class;
    String kind = type == Object.class ? "reference" : type.getName();
    String put = "put" + Character.toUpperCase(kind.charAt(0)) + kind.substring(1);
    Object checked = type == Object.class ? field.getType().cast(value) : value;
    unsafe.getMethod(put, Object.class, long.class, type).invoke(instance, base, offset, checked);
  }
}
