import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs every sequence of add and remove from the start, with nothing merged, and prints how many
 * different heaps they leave. Usage: Sequences CALLS VALUES CLASS...
 */
final class Sequences {
  private final Set<String> states = new HashSet<>();
  private final Class<?> subject;
  private final int calls;
  private final int values;

  private Sequences(String subject, int calls, int values) throws ClassNotFoundException {
    this.subject = Class.forName(subject);
    this.calls = calls;
    this.values = values;
  }

  public static void main(String[] args) throws ReflectiveOperationException {
    for (int i = 2; i < args.length; i++) {
      Sequences all = new Sequences(args[i], Integer.parseInt(args[0]), Integer.parseInt(args[1]));
      all.extend(new ArrayList<>());
      System.out.println(all.states.size());
    }
  }

  @SuppressWarnings("unchecked")
  private void extend(List<Integer> ways) throws ReflectiveOperationException {
    Collection<Integer> made = (Collection<Integer>) subject.getConstructor().newInstance();
    for (int way : ways) {
      if (way < values) {
        made.add(way);
      } else {
        made.remove(way - values);
      }
    }
    states.add(describe(made, new IdentityHashMap<>()));
    for (int way = 0; ways.size() + 1 < calls && way < 2 * values; way++) {
      ways.add(way);
      extend(ways);
      ways.remove(ways.size() - 1);
    }
  }

  private static String describe(Object object, Map<Object, Integer> seen)
      throws IllegalAccessException {
    if (object == null || object instanceof Number || object instanceof Boolean) {
      return String.valueOf(object);
    } else if (seen.putIfAbsent(object, seen.size()) != null) {
      return "#" + seen.get(object);
    }
    List<String> parts = new ArrayList<>();
    if (object instanceof Object[] elements) {
      for (Object element : elements) {
        parts.add(describe(element, seen));
      }
    }
    for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers()) && !field.getName().equals("modCount")) {
          field.setAccessible(true);
          parts.add(describe(field.get(object), seen));
        }
      }
    }
    return parts.toString();
  }
}
