// Drives BSD's red-black tree.
#include "../bsd-rbtree.c"
#include "driver.h"

static struct index tree;
static struct item *items[KEYS];

static void put(int key) {
    items[key] = malloc(sizeof(struct item));
    items[key]->key = key;
    see(RB_INSERT(index, &tree, items[key]) == NULL);
    see(RB_INSERT(index, &tree, &(struct item){.key = key}) == items[key]);
}

static void take(int key) {
    see(RB_REMOVE(index, &tree, items[key]) == items[key]);
    free(items[key]);
}

static void look(int key) {
    see(RB_FIND(index, &tree, &(struct item){.key = key}) != NULL);
    for (struct item *e = RB_MIN(index, &tree); e; e = RB_NEXT(index, &tree, e))
        see(e->key);
}
