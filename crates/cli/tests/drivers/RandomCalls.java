import java.util.*;

/** Makes random calls on a collection, and folds all that can be seen into one number. */
class RandomCalls {
  long state;
  long digest;

  int next(int bound) {
    state = state * 6364136223846793005L + 1442695040888963407L;
    return (int) ((state >>> 33) % bound);
  }

  void see(Object value) {
    digest = digest * 31 + Objects.hashCode(value);
  }

  Object call(Map<Integer, Integer> map) {
    // Multiples of 64 collide until a bucket becomes a tree.
    int key = next(3) == 0 ? next(40) : 64 * next(30);
    switch (next(9)) {
      case 0: return map.remove(key);
      case 1: return map.get(key);
      case 2: return map.merge(key, 1, (a, b) -> a > 3 ? null : a + b);
      case 3: return map.computeIfAbsent(key, k -> k % 7);
      case 4: return map.values().removeIf(v -> v == key);
      case 5:
        if (map instanceof TreeMap<Integer, Integer> sorted) {
          return next(2) == 0 ? sorted.floorKey(key) : sorted.headMap(key).lastKey();
        }
        return map.containsValue(key);
      default: return map.put(key, next(5));
    }
  }

  Object call(Queue<Integer> queue) {
    int item = next(20);
    switch (next(9)) {
      case 0: return queue.remove();
      case 1: return queue.remove(item);
      case 2: return queue.removeIf(x -> x % 11 == item);
      case 3:
        for (Iterator<Integer> all = queue.iterator(); all.hasNext(); ) {
          if (all.next() == item) all.remove();
        }
        return queue.peek();
      case 4:
        if (queue instanceof LinkedList<Integer> list) list.add(item, item);
        else if (queue instanceof Deque<Integer> deque) deque.push(item);
        return queue.size();
      default: return queue.offer(item);
    }
  }

  @SuppressWarnings("unchecked")
  static long run(int part, int seed) {
    Object[] all = {
      new TreeMap<>(), new HashMap<>(), new LinkedHashMap<>(4, 0.75f, true),
      new LinkedList<>(), new ArrayDeque<>(1), new PriorityQueue<>()
    };
    RandomCalls calls = new RandomCalls();
    calls.state = seed;
    for (int step = 0; step < 120; step++) {
      try {
        calls.see(
            all[part] instanceof Map<?, ?> map
                ? calls.call((Map<Integer, Integer>) map)
                : calls.call((Queue<Integer>) all[part]));
      } catch (RuntimeException refused) {
        calls.see(refused.getClass().getName());
      }
    }
    calls.see(all[part].toString());
    return calls.digest;
  }

  public static void main(String[] args) {
    for (int part = 0; part < Integer.parseInt(args[0]); part++) {
      for (int seed = 0; seed < Integer.parseInt(args[1]); seed++) {
        System.out.println(part + " " + seed + " " + run(part, seed));
      }
    }
  }
}
