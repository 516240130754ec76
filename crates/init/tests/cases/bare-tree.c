// Children in an array, and functions that return the new root.
#include <stdlib.h>

struct bst {
    long key;
    struct bst *link[2];
};

struct bst *bst_insert(struct bst *root, long key) {
    if (!root) {
        root = calloc(1, sizeof *root);
        root->key = key;
    } else if (key != root->key) {
        root->link[key > root->key] = bst_insert(root->link[key > root->key], key);
    }
    return root;
}

struct bst *bst_min(struct bst *root) {
    while (root->link[0])
        root = root->link[0];
    return root;
}
