// Drives Linux's red-black tree.
#include "../linux-rbtree.c"
#include "../upstream/linux/tools/lib/rbtree.c"
#include "driver.h"

static struct rb_root root;
static struct timer *timers[KEYS];

static void put(int key) {
    timers[key] = malloc(sizeof(struct timer));
    timers[key]->due = key;
    rb_add(&timers[key]->node, &root, earlier);
}

static void take(int key) {
    rb_erase(&timers[key]->node, &root);
    free(timers[key]);
}

static void look(int key) {
    for (struct rb_node *n = rb_first(&root); n; n = rb_next(n))
        see(rb_entry(n, struct timer, node)->due);
}
