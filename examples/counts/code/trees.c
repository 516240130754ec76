// Validators of trees, as one writes them for Korat: first the shape, then the data.
#include <limits.h>

#include "../types.h"
#include "visited.h"

bool binary_tree_ok(const struct binary_node *root) {
    struct visited seen = {.nodes = {root}, .count = root != NULL};
    for (int next = 0; next < seen.count; next++) {
        const struct binary_node *n = seen.nodes[next];
        if ((n->left && !visit(&seen, n->left)) || (n->right && !visit(&seen, n->right)))
            return false;
    }
    return true;
}

static bool keys_between(const struct search_node *n, long low, long high) {
    return !n || (low < n->key && n->key < high && keys_between(n->left, low, n->key) &&
                  keys_between(n->right, n->key, high));
}

bool search_tree_ok(const struct search_node *root) {
    struct visited seen = {.nodes = {root}, .count = root != NULL};
    for (int next = 0; next < seen.count; next++) {
        const struct search_node *n = seen.nodes[next];
        if ((n->left && !visit(&seen, n->left)) || (n->right && !visit(&seen, n->right)))
            return false;
    }
    return keys_between(root, LONG_MIN, LONG_MAX);
}

static bool adopts(struct visited *seen, const struct rb_node *n, const struct rb_node *child) {
    return !child || (visit(seen, child) && child->parent == n);
}

// Negative if the colours are wrong.
static int black_height(const struct rb_node *n, bool under_red) {
    if (!n)
        return 0;
    if (under_red && n->color == RED)
        return -1;
    int left = black_height(n->left, n->color == RED);
    if (left < 0 || left != black_height(n->right, n->color == RED))
        return -1;
    return left + (n->color == BLACK);
}

static bool rb_keys_between(const struct rb_node *n, long low, long high) {
    return !n || (low < n->key && n->key < high && rb_keys_between(n->left, low, n->key) &&
                  rb_keys_between(n->right, n->key, high));
}

// The root may have either colour.
bool red_black_ok(const struct rb_node *root) {
    struct visited seen = {.count = 0};
    if (!adopts(&seen, NULL, root))
        return false;
    for (int next = 0; next < seen.count; next++) {
        const struct rb_node *n = seen.nodes[next];
        if (!adopts(&seen, n, n->left) || !adopts(&seen, n, n->right))
            return false;
    }
    return black_height(root, false) >= 0 && rb_keys_between(root, LONG_MIN, LONG_MAX);
}
