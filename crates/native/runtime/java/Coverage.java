package heapwright;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.analysis.ILine;
import org.jacoco.core.analysis.IMethodCoverage;
import org.jacoco.core.data.ExecutionDataReader;
import org.jacoco.core.data.ExecutionDataStore;
import org.jacoco.core.data.ExecutionDataWriter;
import org.jacoco.core.data.SessionInfoStore;
import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.RuntimeData;
import org.jacoco.core.runtime.SystemPropertiesRuntime;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Handle;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Counts with JaCoCo. It is given a folder with the classes in `plain`, and puts them with probes
 * in `probed`, which is first on the class path. `src/java/counter.rs` is the other side.
 */
final class Coverage extends Counter {
  /** JaCoCo refuses class files that are newer than it is, though their code is no different. */
  private static final short KNOWN_VERSION = 55;

  private static final int VERSION_AT = 6;

  private final RuntimeData data = new RuntimeData();
  private final List<byte[]> classes = new ArrayList<>();

  /** What the methods of each name and descriptor call. */
  private final Map<String, Set<String>> callees = new HashMap<>();

  private String[] roots;
  private Path counts;

  @Override
  void start(Wire wire) throws Exception {
    Path folder = Path.of(wire.text());
    counts = folder.resolve("counts");
    SystemPropertiesRuntime runtime = new SystemPropertiesRuntime();
    runtime.startup(data);
    for (String name : wire.texts()) {
      byte[] plain = Files.readAllBytes(folder.resolve("plain").resolve(name + ".class"));
      short version = ByteBuffer.wrap(plain).getShort(VERSION_AT);
      ByteBuffer.wrap(plain).putShort(VERSION_AT, (short) Math.min(version, KNOWN_VERSION));
      byte[] probed = new Instrumenter(runtime).instrument(plain, name);
      ByteBuffer.wrap(probed).putShort(VERSION_AT, version);
      Path path = folder.resolve("probed").resolve(name + ".class");
      Files.createDirectories(path.getParent());
      Files.write(path, probed);
      classes.add(plain);
    }
    roots = wire.texts();
  }

  @Override
  void save() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    data.collect(new ExecutionDataWriter(bytes), new SessionInfoStore(), true);
    Files.write(counts, bytes.toByteArray(), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }

  /** For each method: its class, name and descriptor, whether it can be reached, and its lines. */
  @Override
  long[] report() throws IOException {
    ExecutionDataStore store = new ExecutionDataStore();
    if (Files.exists(counts)) {
      ExecutionDataReader reader =
          new ExecutionDataReader(new ByteArrayInputStream(Files.readAllBytes(counts)));
      reader.setExecutionDataVisitor(store);
      reader.read();
    }
    List<IClassCoverage> all = new ArrayList<>();
    for (byte[] plain : classes) {
      new Analyzer(store, all::add).analyzeClass(plain, "");
    }
    Set<String> reached = reached(all);
    Growing out = new Growing();
    for (IClassCoverage owner : all) {
      for (IMethodCoverage method : owner.getMethods()) {
        Wire.append(out, owner.getName());
        Wire.append(out, method.getName());
        Wire.append(out, method.getDesc());
        String key = key(owner.getName(), method.getName(), method.getDesc());
        out.append(reached.contains(key) ? 1 : 0);
        out.append(method.getInstructionCounter().getCoveredCount());
        out.append(method.getInstructionCounter().getTotalCount());
        writeLines(method, out);
      }
    }
    return out.done().items();
  }

  /** Each has its number, whether it ran, and its branches: taken and in all. Zero ends them. */
  private static void writeLines(IMethodCoverage method, Growing out) {
    int first = Math.max(method.getFirstLine(), 1);
    for (int number = first; number <= method.getLastLine(); number++) {
      ILine line = method.getLine(number);
      if (line.getInstructionCounter().getTotalCount() > 0) {
        out.append(number);
        out.append(Math.min(line.getInstructionCounter().getCoveredCount(), 1));
        out.append(line.getBranchCounter().getCoveredCount());
        out.append(line.getBranchCounter().getTotalCount());
      }
    }
    out.append(0);
  }

  /** A call may come to any method of its name and descriptor, but to only one constructor. */
  private static String key(String owner, String name, String descriptor) {
    return (name.startsWith("<") ? owner : "") + name + descriptor;
  }

  /** The methods that the ops call or that ran, and all that those can call. */
  private Set<String> reached(List<IClassCoverage> all) {
    if (callees.isEmpty()) {
      classes.forEach(this::findCallees);
    }
    ArrayDeque<String> pending = new ArrayDeque<>(List.of(roots));
    for (IClassCoverage owner : all) {
      for (IMethodCoverage method : owner.getMethods()) {
        if (method.getInstructionCounter().getCoveredCount() > 0) {
          pending.add(key(owner.getName(), method.getName(), method.getDesc()));
        }
      }
    }
    Set<String> reached = new HashSet<>();
    while (!pending.isEmpty()) {
      String next = pending.remove();
      if (reached.add(next)) {
        pending.addAll(callees.getOrDefault(next, Set.of()));
      }
    }
    return reached;
  }

  private void findCallees(byte[] plain) {
    ClassNode owner = new ClassNode();
    new ClassReader(plain).accept(owner, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
    for (MethodNode method : owner.methods) {
      String caller = key(owner.name, method.name, method.desc);
      Set<String> called = callees.computeIfAbsent(caller, unknown -> new HashSet<>());
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        if (instruction instanceof MethodInsnNode call) {
          called.add(key(call.owner, call.name, call.desc));
        } else if (instruction instanceof InvokeDynamicInsnNode site) {
          for (Object argument : site.bsmArgs) {
            if (argument instanceof Handle body) {
              called.add(key(body.getOwner(), body.getName(), body.getDesc()));
            }
          }
        }
      }
    }
  }
}
