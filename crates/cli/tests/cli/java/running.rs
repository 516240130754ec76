//! `test` in a real JVM: libraries that hold, faults that are found, and classes that cannot be read.

use serde_json::json;

use crate::project::Project;

fn holds(folder: &str, shape: &str, size: u32) -> String {
    let line = format!("heapwright test {shape}.shape --max-size {size} --format json");
    let report = Project::copy_of(folder).run(&line).exits(0).json();
    assert_eq!(report["completed_size"], size, "{shape}");
    report["count"].as_str().unwrap().into()
}

#[test]
fn the_jdks_collections_hold() {
    for shape in
        ["tree-map", "linked-list", "priority-queue", "array-deque", "hash-map", "linked-hash-map"]
    {
        assert!(holds("examples/jdk", shape, 3).parse::<u32>().unwrap() > 100, "{shape}");
    }
}

/// There are 1, 1, 2, 1, 4 and 6 AVL trees of up to five nodes, each with 2^n rows of items.
#[test]
fn a_class_in_a_jar_holds() {
    let lists = [1, 1, 2, 1, 4, 6].iter().zip(0u32..).map(|(trees, n)| (trees << n, n));
    let cases = lists.map(|(lists, n): (u32, u32)| lists * ((n + 1) * (n + 1).min(2) + n));
    assert_eq!(holds("examples/commons", "tree-list", 5), (1 + cases.sum::<u32>()).to_string());
}

#[test]
fn faults_are_found_at_their_sizes_and_reproducers_pass_once_they_are_mended() {
    let project = Project::copy_of("examples/java-findings");
    let cases = [
        ("search-tree", "keys", 2, "SearchTree", "s/^      remove(n.right/      n.right = &/"),
        ("threaded-list", "left_thread", 5, "ThreadedList", "s/1), null)/1), left.first().left)/"),
    ];
    for (shape, check, size, class, mend) in cases {
        let line = format!("heapwright test {shape}.shape --max-size 5 --format json");
        let report = project.run(&line).exits(1).json();
        let found = &report["findings"][0];
        assert_eq!(
            json!([found["op"], found["check"], found["size"], found["reachable"]]),
            json!(["remove", check, size, "yes"])
        );
        let reproducer = found["reproducer"].as_str().unwrap();
        project.reproduce(reproducer).fails().says(check);
        let mend = mend.replace("left.first().left", "previous");
        let keep = "s/item = left.last().item;/& Node<E> previous = left.first().left;/";
        project.run(&format!("sed -i '{mend}; {keep}' {class}.java")).exits(0);
        project.reproduce(reproducer).exits(0);
    }
}

#[test]
fn a_bare_class_is_called_through_its_public_methods() {
    let project = Project::empty();
    project.write(
        "a b/Ring.java",
        "\u{feff}public class Ring {\r\n  private final int[] slots = new int[2]; // größe\r\n  \
         private int n;\r\n  public void add(int x) { slots[n++] = x; }\r\n}\r\n",
    );
    let ran = project.run("heapwright test 'a b/Ring.java' --calls 5 --format json").exits(1);
    let found = &ran.json()["findings"][0];
    assert_eq!((&found["op"], &found["kind"]), (&"add".into(), &"crash".into()));
    project.reproduce(found["reproducer"].as_str().unwrap()).fails().says("IndexOutOfBounds");
}

#[test]
fn classes_that_cannot_be_read_are_refused_with_the_cause() {
    let project = Project::empty();
    project.write("Box.java", "public class Box { Part part; } class Part { Part next; }");
    project.write("box.shape", "class \"Box\";\npred box(b: *Box) { own b; own b.part; }");
    project.run("javac -d out Box.java && jar cf box.jar -C out .").exits(0);
    let lint = |path: &str| project.run(&format!("heapwright lint box.shape --classpath {path}"));
    lint("box.jar").exits(0);
    project.run("head -c 300 box.jar >short.jar; cp -r out new; cp -r out cut").exits(0);
    lint("short.jar").exits(2).says("short.jar");
    project.run("printf '\\x00\\x7f' | dd of=new/Box.class bs=1 seek=6 conv=notrunc").exits(0);
    lint("new").exits(2).says("Java 83");
    project.run("truncate -s 60 cut/Box.class; rm out/Part.class").exits(0);
    lint("cut").exits(2).says("Box");
    lint("out").exits(2).says("Part");
    lint("nowhere").exits(2).says("nowhere");
}

#[test]
fn a_class_that_only_a_method_needs_is_missed_when_that_runs() {
    let project = Project::empty();
    project.write("Box.java", "public class Box { public boolean ok() { return Aid.ok(); } }");
    project.write("Aid.java", "class Aid { static boolean ok() { return true; } }");
    let op = "op ok(b: *Box) { own b; call b.ok(); own b; }";
    project.write("box.shape", &format!("class \"Box\"; pred box(b: *Box) = ok; {op}"));
    project.run("javac -d out Box.java && rm out/Aid.class").exits(0);
    for line in ["test box.shape --size 0", "generate box.shape --size 0", "test Box --calls 2"] {
        project.run(&format!("heapwright {line} --classpath out")).exits(2).says("Aid");
    }
}

#[test]
fn what_the_machine_does_not_model_is_named_with_its_callers() {
    let project = Project::empty();
    project.write(
        "Odd.java",
        "class Odd {
           boolean threads() { start(); return true; }
           static void start() { new Thread(() -> {}).start(); }
           boolean files() { return new java.io.File(\"x\").exists(); }
           boolean reflects() { return getClass().getDeclaredFields().length == 0; }
           boolean natives() { return outside(); }
           static native boolean outside();
         }",
    );
    for method in ["threads", "files", "reflects", "natives"] {
        project.write("odd.shape", &format!("source \"Odd.java\";\npred p(o: *Odd) = {method};"));
        let ran = project.run("heapwright generate odd.shape --max-size 0 --count").exits(3);
        ran.says("not modelled").says(&format!("Odd.{method}"));
    }
}
