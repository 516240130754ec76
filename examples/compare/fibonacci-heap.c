// A Fibonacci heap without decrease-key. Inserting only adds a root; extracting links the trees.
#include <stdlib.h>

enum { MAX_DEGREE = 32 };

struct node {
    struct node *parent, *child, *left, *right;
    int key, degree;
};

struct heap {
    struct node *first; // of the ring of roots
    struct node *least; // the first root that has the least key
};

static void append(struct node **ring, struct node *n) {
    if (*ring == NULL)
        *ring = n->left = n;
    n->left = (*ring)->left;
    n->right = *ring;
    n->left->right = n;
    (*ring)->left = n;
}

static void add_root(struct heap *h, struct node *n) {
    n->parent = NULL;
    append(&h->first, n);
    if (h->least == NULL || n->key < h->least->key)
        h->least = n;
}

static struct node *link_trees(struct node *older, struct node *newer) {
    struct node *top = newer->key < older->key ? newer : older;
    struct node *below = top == older ? newer : older;
    below->parent = top;
    append(&top->child, below);
    top->degree++;
    return top;
}

// Links each tree of a ring, except `skipped`, with those of its degree.
static void gather(struct node **by_degree, struct node *ring, const struct node *skipped) {
    if (ring != NULL)
        ring->left->right = NULL;
    while (ring != NULL) {
        struct node *n = ring;
        ring = ring->right;
        if (n == skipped)
            continue;
        while (by_degree[n->degree] != NULL) {
            struct node *older = by_degree[n->degree];
            by_degree[n->degree] = NULL;
            n = link_trees(older, n);
        }
        by_degree[n->degree] = n;
    }
}

void heap_init(struct heap *h) {
    h->first = h->least = NULL;
}

void heap_insert(struct heap *h, int key) {
    struct node *n = calloc(1, sizeof *n);
    if (n == NULL)
        abort();
    n->key = key;
    add_root(h, n);
}

// The heap must not be empty.
int heap_extract(struct heap *h) {
    struct node *by_degree[MAX_DEGREE] = {NULL};
    struct node *least = h->least;
    gather(by_degree, h->first, least);
    gather(by_degree, least->child, NULL);
    heap_init(h);
    for (int degree = MAX_DEGREE - 1; degree >= 0; degree--)
        if (by_degree[degree] != NULL)
            add_root(h, by_degree[degree]);
    int key = least->key;
    free(least);
    return key;
}
