package heapwright;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Reaches private classes, fields and methods. In its handles, every reference is an Object. */
final class Access {
  private Access() {}

  static Class<?> type(String name) {
    try {
      return Class.forName(name, false, Access.class.getClassLoader());
    } catch (ClassNotFoundException missing) {
      throw rethrow(missing);
    }
  }

  /** Throws any exception as it is, though no method declares it. */
  @SuppressWarnings("unchecked")
  static <T extends Throwable> RuntimeException rethrow(Throwable thrown) throws T {
    throw (T) thrown;
  }

  /** Each "super." before the name passes over one field that hides the one meant. */
  static Field field(Class<?> type, String name) {
    String own = name.substring(name.lastIndexOf('.') + 1);
    int hidden = (name.length() - own.length()) / "super.".length();
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getName().equals(own) && hidden-- == 0) {
          return field;
        }
      }
    }
    throw rethrow(new NoSuchFieldException(type.getName() + "." + name));
  }

  static Field opened(Class<?> type, String name) {
    Field field = field(type, name);
    field.setAccessible(true);
    return field;
  }

  static MethodHandle getter(Class<?> type, String name) {
    try {
      return erased(MethodHandles.lookup().unreflectGetter(opened(type, name)));
    } catch (IllegalAccessException refused) {
      throw rethrow(refused);
    }
  }

  /** A constructor is a static method that is called "new". */
  static MethodHandle method(Class<?> owner, boolean isStatic, String name, String descriptor) {
    try {
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      if (owner.getModule().isOpen(owner.getPackageName(), Access.class.getModule())) {
        lookup = MethodHandles.privateLookupIn(owner, lookup);
      }
      MethodType type =
          MethodType.fromMethodDescriptorString(descriptor, Access.class.getClassLoader());
      if (name.equals("new")) {
        return erased(lookup.findConstructor(owner, type));
      }
      return erased(
          isStatic ? lookup.findStatic(owner, name, type) : lookup.findVirtual(owner, name, type));
    } catch (ReflectiveOperationException missing) {
      throw rethrow(missing);
    }
  }

  private static MethodHandle erased(MethodHandle handle) {
    return handle.asFixedArity().asType(handle.type().erase());
  }

  /** The value of a static field. */
  static Object valueOf(Object field) {
    try {
      return ((Field) field).get(null);
    } catch (IllegalAccessException refused) {
      throw rethrow(refused);
    }
  }

  static Object constant(Class<?> type, long ordinal) {
    return type.getEnumConstants()[(int) ordinal];
  }

  /** What the fields or the elements of an object refer to, as far as they can be read. */
  static Object[] references(Object o) {
    if (o instanceof Object[] array) {
      return array;
    }
    List<Object> found = new ArrayList<>();
    for (Class<?> owner = o.getClass(); owner != null; owner = owner.getSuperclass()) {
      for (Field field : isClosed(o) ? new Field[0] : owner.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
          found.add(read(field, o));
        }
      }
    }
    return found.toArray();
  }

  /** These lead to most of the JDK, and hold no data structure. */
  static boolean isClosed(Object o) {
    return o instanceof Class
        || o instanceof ClassLoader
        || o instanceof Module
        || o instanceof Thread
        || o instanceof Throwable;
  }

  static Object read(Field field, Object o) {
    try {
      return field.get(o);
    } catch (IllegalAccessException refused) {
      throw rethrow(refused);
    }
  }

  /** Runs some work on a thread with a stack of this size. False if that is too small. */
  static boolean onStack(long bytes, Callable<Boolean> work) {
    CompletableFuture<Object> outcome = new CompletableFuture<>();
    Runnable run =
        () -> {
          try {
            outcome.complete(work.call());
          } catch (Throwable thrown) {
            outcome.complete(thrown instanceof StackOverflowError ? false : thrown);
          }
        };
    Thread thread = new Thread(null, run, "deep walk", bytes);
    thread.setDaemon(true);
    try {
      thread.start();
    } catch (OutOfMemoryError noStack) {
      return false;
    }
    if (outcome.join() instanceof Throwable thrown) {
      throw rethrow(thrown);
    }
    return (Boolean) outcome.join();
  }
}
