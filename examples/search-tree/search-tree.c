// A set of integers in an unbalanced binary search tree.
#include <stdbool.h>
#include <stdlib.h>

struct node {
    struct node *left, *right;
    int key;
};

struct tree {
    struct node *root;
};

void tree_init(struct tree *t) {
    t->root = NULL;
}

static int compare(int a, int b) {
    return (a > b) - (a < b);
}

bool tree_contains(const struct tree *t, int key) {
    const struct node *n = t->root;
    while (n != NULL) {
        int order = compare(key, n->key);
        if (order == 0)
            return true;
        n = order < 0 ? n->left : n->right;
    }
    return false;
}

// Aborts when memory runs out.
void tree_insert(struct tree *t, int key) {
    struct node **slot = &t->root;
    while (*slot != NULL) {
        int order = compare(key, (*slot)->key);
        if (order == 0)
            return;
        slot = order < 0 ? &(*slot)->left : &(*slot)->right;
    }
    struct node *n = malloc(sizeof *n);
    if (n == NULL)
        abort();
    n->left = NULL;
    n->right = NULL;
    n->key = key;
    *slot = n;
}

// Returns the subtree's new root.
static struct node *remove_from(struct node *n, int key) {
    if (n == NULL)
        return NULL;
    int order = compare(key, n->key);
    if (order < 0) {
        n->left = remove_from(n->left, key);
    } else if (order > 0) {
        n->right = remove_from(n->right, key);
    } else if (n->left != NULL && n->right != NULL) {
        const struct node *next = n->right;
        while (next->left != NULL)
            next = next->left;
        n->key = next->key;
        n->right = remove_from(n->right, n->key);
    } else {
        struct node *child = n->left != NULL ? n->left : n->right;
        free(n);
        return child;
    }
    return n;
}

void tree_remove(struct tree *t, int key) {
    t->root = remove_from(t->root, key);
}
