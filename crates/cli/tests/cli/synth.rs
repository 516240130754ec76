//! `synth`, `verify --calls` and `cover`: sequences of calls on unknown arguments.

use serde_json::Value;

use crate::project::Project;

const ACCOUNT: &str = "public class Account {
  private static int opened;
  private final int number = ++opened;
  private int balance;
  public int number() { return number; }
  public void add(int amount) { if (amount > 0) { balance += amount; } }
  public int take(int amount) {
    if (amount > balance || amount < 1) { throw new IllegalArgumentException(); }
    return balance -= amount;
  }
  static boolean isNegative(Account a) { return a.balance < 0; }
  static boolean isNull(Account a) { return a == null; }
  static boolean isFaulty(Account a) { return 1 / (a.balance - a.balance) == 0; }
  static boolean isPair(Account a, Account b, int k) { return a.balance == k && b.balance == 3 * k && k > 9; }
  static int worth(Account a) { return a.balance; }
}";

const QUEUE: &str = "#include <stdlib.h>
struct cell { struct cell *next; int value; };
struct queue { struct cell *head; int count; };
struct queue *queue_new(void) { return calloc(1, sizeof(struct queue)); }
void queue_push(struct queue *q, int value) {
    struct cell *cell = malloc(sizeof *cell);
    *cell = (struct cell){q->head, value ^ 0x5a5a};
    q->head = cell;
    if (++q->count < 0)
        abort();
}
int queue_top(struct queue *q) { return q->head && q->head->value == 123456789 ? 7 : 0; }
static int is_wanted(struct queue *q) { return q->count == 2 && q->head->value - 99999L == q->head->next->value; }
";

fn run(project: &Project, line: &str, code: i32) -> Value {
    project.run(&format!("heapwright {line} --format json")).exits(code).json()
}

fn calls(holder: &Value) -> usize {
    holder["calls"].as_array().unwrap_or_else(|| panic!("{holder}")).len()
}

fn project_with(name: &str, text: &str) -> Project {
    let project = Project::empty();
    project.write(name, text);
    project
}

#[test]
fn a_shortest_sequence_meets_the_goal_and_the_graph_is_reused_only_while_it_is_right() {
    let project = Project::copy_of("examples/synth");
    let synth = |code| run(&project, "synth Link.java --goal Link.isWanted --calls 4", code);
    let report = synth(0);
    assert_eq!((calls(&report), &report["reused_calls"]), (3, &0.into()));
    project.reproduce(report["reproducer"].as_str().unwrap()).exits(0);
    let again = synth(0);
    assert_eq!((&again["calls"], &again["reused_calls"]), (&report["calls"], &3.into()));

    let graph = report["graph"].as_str().unwrap();
    project.run(&format!("sed -i '4d' {graph}")).exits(0);
    let mended = synth(0);
    assert_eq!((&mended["calls"], &mended["reused_calls"]), (&report["calls"], &0.into()));

    project.run("sed -i 's/this.next = next;/this.next = null;/' Link.java").exits(0);
    project.run("sed -i 's/next = new Link(null, value);//' Link.java").exits(0);
    let stale = synth(1);
    assert_eq!(
        (&stale["findings"][0]["kind"], &stale["reused_calls"]),
        (&"unreachable".into(), &0.into())
    );
}

#[test]
fn goals_wrap_around_take_several_parameters_and_may_not_throw() {
    let project = project_with("Account.java", ACCOUNT);
    for (goal, length) in [("isNegative", 3), ("isNull", 0), ("isPair --hold 1", 4)] {
        let report = run(&project, &format!("synth Account.java --calls 4 --goal {goal}"), 0);
        assert_eq!(calls(&report), length, "{report}");
    }
    run(&project, "synth Account.java --calls 2 --goal isNegative", 1);
    run(&project, "synth Account.java --calls 2 --goal isFaulty", 1);
}

#[test]
fn bad_goals_and_classes_are_refused() {
    let project = project_with("Account.java", ACCOUNT);
    project.run("heapwright synth Account.java --goal worth").exits(2).says("not a truth value");
    project.run("heapwright synth Account.java --goal isNul").exits(2).says("isNull");
    project.write(
        "Shut.java",
        "public class Shut { private Shut() {} public boolean is() { return true; } }",
    );
    project.run("heapwright synth Shut.java --goal is").exits(2).says("no constructor");
}

#[test]
fn arguments_that_were_only_sampled_prove_nothing() {
    let text = "public class Tag { private int n;
        public void name(String s) { if (s.length() == 7) { n = 1; } }
        static boolean isSet(Tag t) { return t.n == 1; } }";
    let project = project_with("Tag.java", text);
    project.run("heapwright synth Tag.java --goal isSet --calls 3").exits(3).says("one of three");
    assert_eq!(run(&project, "cover Tag.java --calls 3", 3)["infeasible"], 0);
}

#[test]
fn a_goal_and_a_suite_in_c() {
    let project = project_with("queue.c", QUEUE);
    let report = run(&project, "synth queue.c --goal is_wanted --calls 4", 0);
    assert_eq!(calls(&report), 3);
    project.reproduce(report["reproducer"].as_str().unwrap()).exits(0);
    let report = run(&project, "cover queue.c --calls 4", 0);
    assert_eq!((&report["covered"], &report["infeasible"]), (&5.into(), &1.into()), "{report}");
    project.run("cc -fsanitize=address heapwright-out/queue_test.c && ./a.out").exits(0);
    project.run("sed -i 's/? 7/? 8/' queue.c").exits(0);
    project.reproduce(report["suite"].as_str().unwrap()).fails();
}

#[test]
fn a_junit_suite_passes_with_static_fields_and_fails_when_the_code_changes() {
    let project = project_with("Account.java", ACCOUNT);
    let report = run(&project, "cover Account.java --call new,number,add,take", 0);
    assert_eq!((&report["covered"], &report["branches"]), (&6.into(), &6.into()), "{report}");
    let (suite, tests) = (report["suite"].as_str().unwrap(), report["tests"].as_u64().unwrap());
    assert_eq!(project.junit(suite, "Account.java"), (tests as u32, 0));
    project.run("sed -i 's/balance -= amount/balance += amount/' Account.java").exits(0);
    assert!(project.junit(suite, "Account.java").1 > 0);
}

#[test]
fn merging_drops_states_and_keeps_the_verdict() {
    let project = Project::copy_of("examples/avl-tree");
    let verify =
        |more: &str, code| run(&project, &format!("verify avl-tree.shape --calls 4 {more}"), code);
    let states = |report: Value| report["count"].as_str().unwrap().parse::<u32>().unwrap();
    assert!(states(verify("", 0)) * 5 < states(verify("--no-merge", 0)));
    assert_eq!(verify("--jobs 1", 0), verify("--jobs 2", 0));
}

#[test]
fn an_invariant_is_broken_by_a_shortest_sequence() {
    let text = ACCOUNT.replace(
        "static int worth",
        "boolean isSound() { return balance >= 0; }\nstatic int worth",
    );
    let project = project_with("Account.java", &text);
    run(&project, "verify Account.java --invariant isSound --calls 2", 0);
    let finding =
        &run(&project, "verify Account.java --invariant isSound --calls 5", 1)["findings"][0];
    assert_eq!((calls(finding), &finding["file"]), (3, &Value::Null), "{finding}");
    project.reproduce(finding["reproducer"].as_str().unwrap()).fails();
}

#[test]
fn calls_stand_behind_a_finding_on_one_key_in_billions() {
    let project = Project::empty();
    project.write(
        "it.c",
        "#include <stdlib.h>
        struct box { int key; };
        struct box *box_new(int k) { struct box *b = malloc(sizeof *b); b->key = k ^ 77777; return b; }
        int box_get(struct box *b) { return b->key == 123456789 ? 0 : b->key; }",
    );
    project.write(
        "it.shape",
        "source \"it.c\";
        pred held(b: *box) -> int { own b; return b.key; }
        op new(k: int) { let b = call box_new(k); held(b); }
        op get(b: *box) { let key = held(b); let got = call box_get(b); held(b); check same: got == key; }",
    );
    let finding = &run(&project, "verify it.shape --max-size 1", 1)["findings"][0];
    assert_eq!(finding["reachable"], "yes", "{finding}");
    assert!(finding["calls"].to_string().contains(&(123456789 ^ 77777).to_string()), "{finding}");
}
