// Drives nginx's red-black tree, with each key twice over.
#include "../upstream/nginx/src/core/ngx_rbtree.c"
#include "driver.h"

static ngx_rbtree_node_t nil, *nodes[KEYS];
static ngx_rbtree_t tree = {&nil, &nil, ngx_rbtree_insert_value};

static void put(int key) {
    nodes[key] = malloc(sizeof nil);
    nodes[key]->key = key / 2;
    nodes[key]->data = key;
    ngx_rbtree_insert(&tree, nodes[key]);
}

static void take(int key) {
    ngx_rbtree_delete(&tree, nodes[key]);
    see(nodes[key]->key || nodes[key]->left || nodes[key]->right || nodes[key]->parent);
    free(nodes[key]);
}

static void look(int key) {
    if (tree.root == &nil)
        return;
    for (ngx_rbtree_node_t *n = ngx_rbtree_min(tree.root, &nil); n; n = ngx_rbtree_next(&tree, n))
        see(n->data);
}
