package heapwright;

import java.util.HashMap;
import java.util.Map;

/** The classes and the static fields that heaps can mention. */
final class Schema {
  /** Symbol i is object i of every heap. */
  final Slot[] symbols;

  /** The class of a symbol that is the object in its field. Null for one that is the field. */
  final Layout[] referents;

  private final Layout[] byId;
  private final Map<String, Layout> byName = new HashMap<>();

  Schema(Wire wire) {
    byId = new Layout[wire.number()];
    for (int left = wire.number(); left > 0; left--) {
      Layout layout = new Layout(wire);
      byId[layout.id] = layout;
      byName.put(layout.name, layout);
    }
    symbols = new Slot[wire.number()];
    referents = new Layout[symbols.length];
    for (int i = 0; i < symbols.length; i++) {
      symbols[i] = new Slot(Access.field(Access.type(wire.text()), wire.text()));
      referents[i] = byId[wire.number()];
    }
  }

  Layout layout(int id) {
    return byId[id];
  }

  /** Null for a class that it does not have. */
  Layout named(Class<?> type) {
    return byName.get(type.getName());
  }

  /** The nearest class that it has, from this one up. */
  Layout nearest(Class<?> type) {
    Class<?> known = type;
    while (named(known) == null) {
      Class<?> element = known.getComponentType();
      if (element == null || element.isPrimitive() || element == Object.class) {
        known = known.getSuperclass();
      } else {
        known = (element.isInterface() ? Object.class : element.getSuperclass()).arrayType();
      }
    }
    return named(known).loaded();
  }
}
