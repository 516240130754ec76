import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.TreeMap;

/** Dumps a heap of maps: FILE MAPS ENTRIES. Nearly all of it is what a check has to walk. */
final class BigHeap {
  static Object[] maps;

  public static void main(String[] args) throws IOException {
    Random random = new Random(1);
    maps = new Object[Integer.parseInt(args[1])];
    for (int i = 0; i < maps.length; i++) {
      TreeMap<Integer, Integer> map = new TreeMap<>();
      for (int entries = Integer.parseInt(args[2]); map.size() < entries; ) {
        map.put(random.nextInt(), random.nextInt());
      }
      maps[i] = map;
    }
    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(args[0], true);
  }
}
