// A validator that returns true for a search tree.
#include <stdbool.h>
#include <stddef.h>

struct node {
    struct node *left, *right;
    int key;
};

// Strict order also rules out cycles and sharing: no key can lie in two of the ranges.
static bool between(const struct node *n, const struct node *lo, const struct node *hi) {
    if (n == NULL)
        return true;
    if (lo != NULL && n->key <= lo->key)
        return false;
    if (hi != NULL && n->key >= hi->key)
        return false;
    if (!between(n->left, lo, n))
        return false;
    if (!between(n->right, n, hi))
        return false;
    return true;
}

bool is_search_tree(const struct node *root) {
    return between(root, NULL, NULL);
}
