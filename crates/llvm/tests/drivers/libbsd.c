#include <stdlib.h>

#include <bsd/sys/queue.h>
#include <bsd/sys/tree.h>

#include "note.h"

struct item {
    int key;
    RB_ENTRY(item) red_black;
    SPLAY_ENTRY(item) splay;
    TAILQ_ENTRY(item) tail;
    STAILQ_ENTRY(item) single;
    LIST_ENTRY(item) list;
};

static int compare(struct item *a, struct item *b) { return a->key - b->key; }

static RB_HEAD(balanced, item) balanced = RB_INITIALIZER();
static SPLAY_HEAD(splayed, item) splayed = SPLAY_INITIALIZER();
static TAILQ_HEAD(tails, item) tails = TAILQ_HEAD_INITIALIZER(tails);
static STAILQ_HEAD(, item) singles = STAILQ_HEAD_INITIALIZER(singles);
static LIST_HEAD(, item) list;
RB_GENERATE(balanced, item, red_black, compare)
SPLAY_PROTOTYPE(splayed, item, splay, compare)
SPLAY_GENERATE(splayed, item, splay, compare)

static void toggle(int key) {
    struct item *new = malloc(sizeof *new), *old;
    new->key = key;
    if ((old = RB_INSERT(balanced, &balanced, new))) {
        RB_REMOVE(balanced, &balanced, old), SPLAY_REMOVE(splayed, &splayed, old);
        TAILQ_REMOVE(&tails, old, tail);
        STAILQ_REMOVE(&singles, old, item, single);
        LIST_REMOVE(old, list);
        free(old), free(new);
        return;
    }
    SPLAY_INSERT(splayed, &splayed, new);
    if ((old = RB_NEXT(balanced, &balanced, new))) TAILQ_INSERT_BEFORE(old, new, tail);
    else TAILQ_INSERT_TAIL(&tails, new, tail);
    STAILQ_INSERT_TAIL(&singles, new, single);
    LIST_INSERT_HEAD(&list, new, list);
}

void run(void) {
    struct item *i;
    for (int step = 0; step < 600; step++) {
        toggle(draw(50));
        if (step % 50) continue;
        RB_FOREACH(i, balanced, &balanced) note(i->key), note(RB_COLOR(i, red_black));
        SPLAY_FOREACH(i, splayed, &splayed) note(SPLAY_ROOT(&splayed)->key);
        TAILQ_FOREACH_REVERSE(i, &tails, tails, tail) note(i->key);
        STAILQ_FOREACH(i, &singles, single) note(i->key);
        LIST_FOREACH(i, &list, list) note(i->key);
    }
}
