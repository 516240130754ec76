import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.ISourceFileCoverage;
import org.jacoco.core.data.ExecutionDataStore;
import org.jacoco.core.data.SessionInfoStore;
import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.IRuntime;
import org.jacoco.core.runtime.LoggerRuntime;
import org.jacoco.core.runtime.RuntimeData;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/**
 * Runs JUnit suites under JaCoCo, and prints each source file with how many of its branches they
 * take. The arguments are a folder of classes and the names of the suites in it.
 */
public final class TakenBranches extends ClassLoader {
  private final Path folder;
  private final Instrumenter instrumenter;

  private TakenBranches(Path folder, IRuntime runtime) {
    this.folder = folder;
    instrumenter = new Instrumenter(runtime);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try {
      byte[] plain = Files.readAllBytes(folder.resolve(name.replace('.', '/') + ".class"));
      byte[] probed = instrumenter.instrument(plain, name);
      return defineClass(name, probed, 0, probed.length);
    } catch (IOException cause) {
      throw new ClassNotFoundException(name, cause);
    }
  }

  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]);
    IRuntime runtime = new LoggerRuntime();
    RuntimeData probes = new RuntimeData();
    runtime.startup(probes);
    ClassLoader loader = new TakenBranches(folder, runtime);
    List<DiscoverySelector> suites = new ArrayList<>();
    for (String name : List.of(args).subList(1, args.length)) {
      suites.add(DiscoverySelectors.selectClass(loader.loadClass(name)));
    }
    run(suites);

    ExecutionDataStore hits = new ExecutionDataStore();
    probes.collect(hits, new SessionInfoStore(), false);
    CoverageBuilder coverage = new CoverageBuilder();
    new Analyzer(hits, coverage).analyzeAll(folder.toFile());
    for (ISourceFileCoverage file : coverage.getSourceFiles()) {
      System.out.println(file.getName() + " " + file.getBranchCounter().getCoveredCount());
    }
  }

  /** Exits if a test fails. */
  private static void run(List<DiscoverySelector> suites) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(LauncherDiscoveryRequestBuilder.request().selectors(suites).build(), listener);
    if (listener.getSummary().getTotalFailureCount() > 0) {
      listener.getSummary().printFailuresTo(new PrintWriter(System.err, true));
      System.exit(1);
    }
  }
}
