// An index of items by key, in BSD's red-black tree.
#include <stddef.h>

#include <bsd/sys/tree.h>

struct item {
    int key;
    RB_ENTRY(item) link;
};

static int by_key(const struct item *a, const struct item *b) {
    return (a->key > b->key) - (a->key < b->key);
}

RB_HEAD(index, item);
RB_PROTOTYPE(index, item, link, by_key)
RB_GENERATE(index, item, link, by_key)
