//! `check` on cores of programs that use libbsd, uthash and GLib, sound and damaged in each way.

use serde_json::Value;

use crate::project::Project;

/// A core for each round of a program, in `cores`.
fn rounds(build: &str) -> Project {
    let project = Project::copy_of("crates/cli/tests/cli/heaps");
    project.run(&format!("{build} -o program")).exits(0);
    project.run("heapwright capture -o cores --at inspect --every -- ./program").exits(0);
    project
}

fn check(project: &Project, options: &str, round: usize, code: i32) -> Value {
    let line = format!("heapwright check {options} --heap cores/{round:04}.core --format json");
    project.run(&line).exits(code).json()
}

/// Each row is a round, the kind of its one finding, a part of the message, and the culprit.
fn expect(project: &Project, options: &str, rows: &[(usize, &str, &str, Option<&str>)]) {
    for &(round, kind, message, culprit) in rows {
        let report = check(project, options, round, 1);
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
        assert_eq!(
            (finding["kind"].as_str(), finding["culprit"]["field"].as_str()),
            (Some(kind), culprit),
            "{report:#}"
        );
        assert!(finding["message"].as_str().unwrap().contains(message), "{report:#}");
        assert!(project.read(finding["picture"].as_str().unwrap()).contains("@0x"));
    }
}

#[test]
fn libbsd() {
    let project = rounds("gcc -g -O2 bsd.c");
    let (queue, tree) =
        ("bsd.shape --pred pending", "bsd.shape --pred by_key --root s --exe program");
    assert_eq!(check(&project, queue, 1, 0)["count"], "41");
    assert_eq!(check(&project, tree, 1, 0)["count"], "42");
    let next = Some("link.tqe_next");
    expect(
        &project,
        queue,
        &[
            (2, "check", "`back_link` fails at job@0x", Some("link.tqe_prev")),
            (3, "dangling", "tqh_first.link.tqe_next{20}` points to job@0x", None),
            (4, "dangling", "is 0xdead0000, which is not the address of any object", next),
            (5, "dangling", "needs bytes 1..57", next),
            (6, "dangling", "whose size is 24", next),
            (7, "aliased", "owned through `server.pending.tqh_first.link.tqe_next{10}`", next),
            (8, "check", "`last` fails", next),
            (13, "check", "`back_link` fails", next),
        ],
    );
    expect(
        &project,
        tree,
        &[
            (9, "aliased", "`s.by_key.rbh_root.entry.rbe_right` leads to", Some("entry.rbe_right")),
            (10, "check", "`balanced` fails", Some("entry.rbe_color")),
            (11, "check", "`count` fails", Some("count")),
        ],
    );
    let two = check(&project, queue, 12, 1);
    assert_eq!(two["findings"].as_array().unwrap().len(), 2);
    assert_eq!(two["findings"][1]["path"], "server.pending.tqh_first.link.tqe_next{30}");

    let pure = check(&project, "bsd.shape --pred ordered", 1, 3);
    assert!(pure["inconclusive"][0]["message"].as_str().unwrap().contains("`compare`"));
    check(&project, "bsd.shape --pred ordered", 2, 1);
    project.write("code.shape", "source \"bsd.c\"; use \"bsd.shape\";");
    check(&project, "code.shape --pred ordered", 1, 0);
}

#[test]
fn uthash() {
    let project = rounds("clang -gdwarf-4 -O1 users.c");
    assert_eq!(check(&project, "users.shape", 1, 0)["count"], "202");
    expect(
        &project,
        "users.shape --root users",
        &[
            (2, "check", "`count` fails", Some("num_items")),
            (3, "null", "`users.hh.next{50}.name` is null", None),
            (4, "dangling", "which has been freed", None),
            (5, "aliased", "owned through `users.hh.next{10}`", Some("hh.next")),
            (6, "unowned", "`h.hashv` cannot be read", Some("hh_next")),
            (7, "undefined", "a division by zero", Some("num_buckets")),
            (8, "dangling", "buckets[0..64]` needs bytes 0..1024", Some("num_buckets")),
            (9, "cycle", "is called again while it is still running", Some("hh_next")),
        ],
    );
}

#[test]
fn glib() {
    let project = rounds("gcc -g glib.c $(pkg-config --cflags --libs glib-2.0)");
    assert_eq!(check(&project, "glib.shape", 1, 0)["roots"][0][1], "tree");
    expect(
        &project,
        "glib.shape --root queue --root 'main::nodes[0]'",
        &[
            (2, "check", "`back_link` fails", Some("prev")),
            (3, "null", "`queue.head.next{15}.data` is null", None),
            (4, "dangling", "which has been freed", None),
            (5, "aliased", "owned through `queue.head.next{14}.data`", None),
            (6, "aliased", "owned through `main::nodes[0].children`", Some("children")),
            (7, "check", "`parent_link` fails", Some("parent")),
        ],
    );
}
