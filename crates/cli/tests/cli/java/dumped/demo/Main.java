package demo;

import java.util.*;

public class Main {
  static Map<Integer, String> cache = new LinkedHashMap<>();
  static TreeMap<Integer, Integer> index = new TreeMap<>();
  static List<List<Integer>> rows = new ArrayList<>();
  static Tree sound = new Tree();
  static Tree broken = new Tree();

  public static void main(String[] args) throws Exception {
    Random random = new Random(1);
    for (int i = 0; i < 200; i++) {
      cache.put(i * 7, "v" + i);
      index.put(i, i);
      sound.add(random.nextInt(1000));
      broken.add(random.nextInt(1000));
    }
    rows.addAll(List.of(new ArrayList<>(), new ArrayList<>(), new LinkedList<>(index.keySet())));
    broken.root.left.right.key = 5000;
    System.out.println("ready");
    Thread.sleep(120_000);
  }
}
