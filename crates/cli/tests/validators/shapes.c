// Validators in the styles that people write, each with an op that FAULT breaks.
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#ifndef SHARING
#define SHARING 0
#endif
#ifndef FAULT
#define FAULT 0
#endif

// A list with a tail and a count, checked by assertions.
struct item {
    struct item *prev, *next;
};

struct list {
    struct item *head, *tail;
    size_t count;
};

void list_ok(const struct list *l) {
    const struct item *prev = NULL;
    size_t count = 0;
    for (const struct item *n = l->head; n != NULL; n = n->next) {
        assert(n->prev == prev);
        prev = n;
        count++;
    }
    assert(l->tail == prev);
    assert(l->count == count);
}

void list_op(struct list *l) {
    struct item *n = l->head;
    if (n == NULL)
        return;
    l->head = n->next;
    if (l->head != NULL)
        l->head->prev = NULL;
    else if (!FAULT)
        l->tail = NULL;
    l->count--;
    free(n);
}

// A ring through a sentinel.
struct ring {
    struct item *sentinel;
};

bool ring_ok(const struct ring *r) {
    if (r->sentinel->next == NULL || r->sentinel->next->prev != r->sentinel)
        return false;
    for (const struct item *n = r->sentinel->next; n != r->sentinel; n = n->next)
        if (n->next == NULL || n->next->prev != n)
            return false;
    return true;
}

void ring_op(struct ring *r) {
    struct item *n = malloc(sizeof *n);
    *n = (struct item){r->sentinel, r->sentinel->next};
    (FAULT ? r->sentinel : n->next)->prev = n;
    r->sentinel->next = n;
}

// A search tree with error codes, nodes for bounds, and a count that is passed by address.
struct node {
    struct node *child[2];
    int key;
};

struct tree {
    struct node *root;
    int count;
};

static int error_in(const struct node *n, const struct node *lo, const struct node *hi, int *count) {
    if (n == NULL)
        return 0;
    if (lo != NULL && n->key <= lo->key)
        return 1;
    if (hi != NULL && n->key >= hi->key)
        return 2;
    ++*count;
    int error = error_in(n->child[0], lo, n, count);
    return error != 0 ? error : error_in(n->child[1], n, hi, count);
}

bool tree_ok(const struct tree *t) {
    int count = 0;
    return error_in(t->root, NULL, NULL, &count) == 0 && count == t->count;
}

void tree_op(struct tree *t, int key) {
    struct node **slot = &t->root;
    while (*slot != NULL && (*slot)->key != key)
        slot = &(*slot)->child[(*slot)->key < key];
    if (*slot != NULL)
        return;
    *slot = calloc(1, sizeof **slot);
    (*slot)->key = key + (FAULT && key == 123456789);
    t->count++;
}

// A leftist heap, whose ranks are worked out afresh at every node.
struct heap {
    struct heap *left, *right, *parent;
    int key;
};

static int rank(const struct heap *n) {
    return n == NULL ? 0 : 1 + rank(n->right);
}

static bool is_below(const struct heap *n, const struct heap *child) {
    return child == NULL || (n->key < child->key && (SHARING || child->parent == n));
}

bool heap_ok(const struct heap *n) {
    return n == NULL || (is_below(n, n->left) && is_below(n, n->right) &&
                         (n->left == NULL || n->right == NULL || n->left->key < n->right->key) &&
                         rank(n->left) >= rank(n->right) && heap_ok(n->left) && heap_ok(n->right));
}

void heap_op(struct heap *n) {
    if (n != NULL && n->key > 0)
        n->key += FAULT ? 1 : -1;
}
