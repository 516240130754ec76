//! Each idiom holds as it is written, and is caught once `FAULT` is defined.

use super::verify;
use crate::project::Project;

const NODE: &str = "#include <stdlib.h>\n#include <string.h>
    #ifndef FAULT\n#define FAULT 0\n#endif\n";

fn holds_until_broken(source: &str, shape: &str) {
    let project = Project::empty();
    project.write("a b/it.c", &format!("{NODE}{source}"));
    project.write("a b/it.shape", &format!("source \"it.c\"; {shape}"));
    verify(&project, "'a b/it.shape' --max-size 3", 0);
    verify(&project, "'a b/it.shape' --max-size 3 --cflags -DFAULT=1", 1);
}

#[test]
fn tag_bits_and_bit_fields() {
    holds_until_broken(
        "struct n { unsigned long up; struct n *next; unsigned mark : 1, rank : 5; };
         void flip(struct n *n) { if (n) { n->up ^= 1 + 8 * FAULT; n->mark = n->up & 1; } }",
        "view n.parent: *n = up & ~3; view n.red: bool = up & 1;
         pred l(n: *n, up: *n) -> seq<int> {
             if n == null { return []; } own n;
             check n.parent == up && n.mark == n.red as int; return [n.rank] + l(n.next, n); }
         op flip(n: *n) { let ranks = l(n, null); call flip(n); check l(n, null) == ranks; }",
    );
}

#[test]
fn a_sentinel_and_a_count_that_are_globals() {
    holds_until_broken(
        "struct n { struct n *next; }; struct n nil; struct n *top = &nil; unsigned long count;
         void drop(void) { struct n *n = top; if (n != &nil || FAULT) { top = n->next; free(n); count--; } }",
        "pred l(n: *n) -> int { if n == &nil { return 0; } own n; return 1 + l(n.next); }
         pred all() -> int { own &top; own &count; check count == l(top); return count; }
         op drop() { let before = all(); call drop(); check all() == max(before - 1, 0); }",
    );
}

#[test]
fn a_comparator_and_a_choice() {
    holds_until_broken(
        "struct n { struct n *next; unsigned key; };
         int order(const struct n *a, const struct n *b) { return (a->key > b->key) - (a->key < b->key); }
         struct n *put(struct n *l, struct n *e) {
             int turn = l ? order(e, l) : -1;
             if (turn < 0 || (turn <= FAULT && random())) { e->next = l; return e; }
             l->next = put(l->next, e); return l; }",
        "pure order; choose random in {0, 1};
         pred l(n: *n, last: *n) -> set<*n> {
             if n == null { return {}; } own n;
             check last == null || order(last, n) <= 0; return {n} + l(n.next, n); }
         op put(n: *n, e: *n) { let all = l(n, null); own e; let m = call put(n, e); check l(m, null) == all + {e}; }",
    );
}

#[test]
fn a_dag_and_a_string() {
    holds_until_broken(
        "struct n { struct n *a, *b; int visits; };
         void visit(struct n *n) { if (n && n->a) n->a->visits = 1; if (n && n->b && FAULT) n->b->visits += 2; }",
        "shared pred d(n: *n) { if n == null { return; } own n; assume n.visits == 0; check n.visits < 3; d(n.a); d(n.b); }
         op visit(n: *n) { d(n); call visit(n); d(n); }",
    );
    holds_until_broken(
        "char *copy(const char *s) { size_t n = strlen(s); return memcpy(malloc(n + 1 - (FAULT && n > 1)), s, n + 1); }",
        "op copy(s: *char) { let text = string(s); let t = call copy(s); check string(t) == text && string(s) == text; }",
    );
}

#[test]
fn an_invariant_that_is_code() {
    holds_until_broken(
        "struct n { struct n *next; int key; };
         int ok(struct n *n) { for (int i = 0; n && n->next; n = n->next) if (++i > 9 || n->key >= n->next->key) return 0; return 1; }
         struct n *put(struct n *l, int key) {
             if (l && l->key < key) { l->next = put(l->next, key); return l; }
             if (l && l->key == key && !(FAULT && key == 123456789)) return l;
             struct n *n = malloc(sizeof *n); *n = (struct n){l, key}; return n; }",
        "pred l(n: *n) = ok; op put(n: *n, key: int) { l(n); let m = call put(n, key); l(m); }",
    );
}
