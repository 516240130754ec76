// A validator that returns the number of levels of an AVL tree, or a negative number.
#include <stddef.h>

struct node {
    struct node *left, *right;
    int key;
    int height; // 0 for a leaf
};

enum { BROKEN = -1 };

static int levels(const struct node *n, const struct node *lo, const struct node *hi) {
    if (n == NULL)
        return 0;
    if (lo != NULL && n->key <= lo->key)
        return BROKEN;
    if (hi != NULL && n->key >= hi->key)
        return BROKEN;
    int left = levels(n->left, lo, n);
    if (left == BROKEN)
        return BROKEN;
    int right = levels(n->right, n, hi);
    if (right == BROKEN)
        return BROKEN;
    if (left > right + 1)
        return BROKEN;
    if (right > left + 1)
        return BROKEN;
    int height = left > right ? left : right;
    if (n->height != height)
        return BROKEN;
    return height + 1;
}

int avl_levels(const struct node *root) {
    return levels(root, NULL, NULL);
}
