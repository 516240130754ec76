// A binary min-heap linked by pointers, as timer queues use. The caller owns the nodes and may
// remove any of them, so nodes trade places and keys never move.
#include <stddef.h>

struct node {
    struct node *left, *right, *parent;
    int key;
};

struct heap {
    struct node *root;
    size_t count;
};

void heap_init(struct heap *h) {
    h->root = NULL;
    h->count = 0;
}

// Positions count from 1 in level order, so the children of i are 2i and 2i + 1.
static struct node *node_at(const struct heap *h, size_t position) {
    if (position == 1)
        return h->root;
    struct node *parent = node_at(h, position / 2);
    return position % 2 == 0 ? parent->left : parent->right;
}

static struct node **slot_of(struct heap *h, const struct node *n) {
    if (n->parent == NULL)
        return &h->root;
    return n->parent->left == n ? &n->parent->left : &n->parent->right;
}

static void adopt(struct node *n, struct node *left, struct node *right) {
    n->left = left;
    n->right = right;
    if (left != NULL)
        left->parent = n;
    if (right != NULL)
        right->parent = n;
}

// Makes `n` trade places with its parent.
static void promote(struct heap *h, struct node *n) {
    struct node *parent = n->parent;
    struct node *left = n->left;
    struct node *right = n->right;
    *slot_of(h, parent) = n;
    n->parent = parent->parent;
    if (parent->left == n)
        adopt(n, parent, parent->right);
    else
        adopt(n, parent->left, parent);
    adopt(parent, left, right);
}

static void sift_up(struct heap *h, struct node *n) {
    while (n->parent != NULL && n->key < n->parent->key)
        promote(h, n);
}

static void sift_down(struct heap *h, struct node *n) {
    for (;;) {
        struct node *least = n;
        if (n->left != NULL && n->left->key < least->key)
            least = n->left;
        if (n->right != NULL && n->right->key < least->key)
            least = n->right;
        if (least == n)
            return;
        promote(h, least);
    }
}

// The caller sets the key; the links may hold anything.
void heap_insert(struct heap *h, struct node *n) {
    size_t position = ++h->count;
    n->left = NULL;
    n->right = NULL;
    n->parent = position > 1 ? node_at(h, position / 2) : NULL;
    if (n->parent == NULL)
        h->root = n;
    else if (position % 2 == 0)
        n->parent->left = n;
    else
        n->parent->right = n;
    sift_up(h, n);
}

void heap_remove(struct heap *h, struct node *n) {
    struct node *last = node_at(h, h->count);
    *slot_of(h, last) = NULL;
    h->count--;
    if (last == n)
        return;
    *slot_of(h, n) = last;
    last->parent = n->parent;
    adopt(last, n->left, n->right);
    sift_down(h, last);
    // The last node may come from another branch, where keys are smaller than those above it now.
    sift_up(h, last);
}
