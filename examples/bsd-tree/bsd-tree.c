// Instantiates the red-black tree of libbsd's <sys/tree.h> for integer keys.
#include <stddef.h>

#include <bsd/sys/tree.h>

struct node {
    int key;
    RB_ENTRY(node) link;
};

static int compare(const struct node *a, const struct node *b) {
    return (a->key > b->key) - (a->key < b->key);
}

RB_HEAD(tree, node);
RB_PROTOTYPE(tree, node, link, compare)
RB_GENERATE(tree, node, link, compare)
