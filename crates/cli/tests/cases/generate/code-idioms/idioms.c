#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Intrusive and circular: a link turns out to be part of a task.
struct link { struct link *next, *prev; };
struct task { int priority; struct link link; };
struct queue { long count; struct link head; };
#define TASK(l) ((struct task *)((char *)(l) - offsetof(struct task, link)))

bool queue_ok(struct queue *q) {
    int n = 0, last = 0;
    for (struct link *l = &q->head;; n++) {
        if (!l->next || l->next->prev != l) return false;
        if ((l = l->next) == &q->head) return q->count == n;
        if (TASK(l)->priority < last) return false;
        last = TASK(l)->priority;
    }
}

// A payload behind void *, through a comparator.
struct item { short tag; int key; };
struct cell { struct cell *next; void *data; };
struct sorted { struct cell *first; int (*compare)(const void *, const void *); };
int rising(const void *a, const void *b) { return ((struct item *)a)->key - ((struct item *)b)->key; }
int falling(const void *a, const void *b) { return rising(b, a); }

bool sorted_ok(struct sorted *s) {
    for (struct cell *c = s->first; c; c = c->next)
        if (!c->data || (c->next && (!c->next->data || s->compare(c->data, c->next->data) >= 0)))
            return false;
    return true;
}

// Only the bit-field that is read varies, and so does only the named bit of a tagged pointer.
struct bits { struct bits *next; unsigned spare : 3, on : 1; };
bool bits_ok(struct bits *b) {
    int seen = 0, on = 0;
    for (; b && seen < 9; b = b->next) seen++, on += b->on;
    return !b && on == 1;
}

struct tagged { uintptr_t next_flag; };
bool tagged_ok(struct tagged *t) {
    int seen = 0, flags = 0;
    for (; t && seen < 9; t = (struct tagged *)(t->next_flag & ~(uintptr_t)1)) seen++, flags += t->next_flag & 1;
    return !t && flags <= 1;
}

struct word { struct word *next; char *text; };
bool words_ok(struct word *w) {
    for (; w; w = w->next)
        if (!w->text || (w->next && (!w->next->text || strcmp(w->text, w->next->text) >= 0))) return false;
    return true;
}

// Marks what it visits, which must not show in the instances, and rejects by assertion.
struct marked { struct marked *left, *right; bool seen; };
void marked_ok(struct marked *n) {
    if (!n) return;
    assert(!n->seen);
    n->seen = true;
    marked_ok(n->left);
    marked_ok(n->right);
}

struct vector { int length; int items[]; };
bool vector_ok(struct vector *v) {
    for (int i = 1; i < v->length; i++)
        if (v->items[i - 1] >= v->items[i]) return false;
    return true;
}

struct expr { enum { NUMBER, NEGATION } kind; union { int number; struct expr *operand; }; };
bool expr_ok(struct expr *e) {
    for (int depth = 0; e && depth < 9; depth++, e = e->operand)
        if (e->kind == NUMBER) return e->number >= 0;
    return false;
}

// The size is a stored count, and a sentinel adds an object.
struct chain { struct chain *next; };
struct counted { struct chain *sentinel; int count; };
bool counted_ok(struct counted *c) {
    int n = -1;
    for (struct chain *at = c->sentinel; at && n <= c->count; at = at->next) n++;
    return n == c->count;
}

struct ended { struct ended *next; } end;
bool ended_ok(struct ended *n) {
    for (int steps = 0; n && n != &end && steps < 9; steps++) n = n->next;
    return n == &end;
}
