// A set of integers in an AVL tree. Running out of memory leaves the tree as it was.
#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>

struct node {
    struct node *left, *right;
    int key;
    int height; // 1 for a leaf
};

struct tree {
    struct node *root;
};

enum avl_status { AVL_ADDED, AVL_PRESENT, AVL_NO_MEMORY };

void avl_init(struct tree *t) {
    t->root = NULL;
}

static int height(const struct node *n) {
    return n != NULL ? n->height : 0;
}

static struct node *measure(struct node *n) {
    int left = height(n->left);
    int right = height(n->right);
    n->height = 1 + (left > right ? left : right);
    return n;
}

static struct node *rotate_left(struct node *n) {
    struct node *up = n->right;
    assert(up != NULL);
    n->right = up->left;
    up->left = measure(n);
    return measure(up);
}

static struct node *rotate_right(struct node *n) {
    struct node *up = n->left;
    assert(up != NULL);
    n->left = up->right;
    up->right = measure(n);
    return measure(up);
}

// Both subtrees are balanced, and their heights differ by at most two. Returns the new root.
static struct node *rebalance(struct node *n) {
    int lean = height(n->right) - height(n->left);
    if (lean < -1) {
        assert(n->left != NULL);
        if (height(n->left->left) < height(n->left->right))
            n->left = rotate_left(n->left);
        return rotate_right(n);
    }
    if (lean > 1) {
        assert(n->right != NULL);
        if (height(n->right->right) < height(n->right->left))
            n->right = rotate_right(n->right);
        return rotate_left(n);
    }
    return measure(n);
}

static enum avl_status insert_at(struct node **slot, int key) {
    struct node *n = *slot;
    if (n == NULL) {
        n = malloc(sizeof *n);
        if (n == NULL)
            return AVL_NO_MEMORY;
        *n = (struct node){.key = key, .height = 1};
        *slot = n;
        return AVL_ADDED;
    }
    if (key == n->key)
        return AVL_PRESENT;
    enum avl_status status = insert_at(key < n->key ? &n->left : &n->right, key);
    if (status == AVL_ADDED)
        *slot = rebalance(n);
    return status;
}

enum avl_status avl_insert(struct tree *t, int key) {
    return insert_at(&t->root, key);
}

// Unlinks the least node of a subtree that is not empty, and returns it.
static struct node *take_least(struct node **slot) {
    struct node *n = *slot;
    if (n->left == NULL) {
        *slot = n->right;
        return n;
    }
    struct node *least = take_least(&n->left);
    *slot = rebalance(n);
    return least;
}

static bool remove_at(struct node **slot, int key) {
    struct node *n = *slot;
    if (n == NULL)
        return false;
    if (key != n->key) {
        if (!remove_at(key < n->key ? &n->left : &n->right, key))
            return false;
        *slot = rebalance(n);
        return true;
    }
    if (n->right == NULL) {
        *slot = n->left;
    } else {
        struct node *heir = take_least(&n->right);
        heir->left = n->left;
        heir->right = n->right;
        *slot = rebalance(heir);
    }
    free(n);
    return true;
}

bool avl_remove(struct tree *t, int key) {
    return remove_at(&t->root, key);
}

bool avl_contains(const struct tree *t, int key) {
    const struct node *n = t->root;
    while (n != NULL && n->key != key)
        n = key < n->key ? n->left : n->right;
    return n != NULL;
}
