#include "rbtree/rbtree.c"

#include "driver.h"

static struct tree tree;

static int starts(void) { return 1; }
static int moves(void) { return 2 * values; }
static void start(int way) { tree_init(&tree); }

static bool move(int way) {
    (way < values ? tree_insert : tree_remove)(&tree, way % values);
    return true;
}

static void print_node(const struct node *n) {
    if (n == NULL) {
        putchar('.');
        return;
    }
    printf("(%d%c", n->key, n->color == RED ? 'r' : 'b');
    print_node(n->left);
    print_node(n->right);
}

static void print(void) {
    printf("%d ", (int)tree.count);
    print_node(tree.root);
}
