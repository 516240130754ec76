// A set of strings in a compressed radix tree. Aborts when memory runs out.
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

// A node either ends a key or has at least two children. Siblings are sorted by first byte.
struct node {
    char *label; // never empty
    struct node *child, *sibling;
    bool is_key;
};

struct radix {
    struct node *first;
    size_t count;
    bool has_empty; // no node can spell the empty string
};

void radix_init(struct radix *t) {
    *t = (struct radix){0};
}

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (memory == NULL)
        abort();
    return memory;
}

// Returns a new string: the first `length` bytes of `head`, then all of `tail`.
static char *join(const char *head, size_t length, const char *tail) {
    size_t tail_bytes = strlen(tail) + 1;
    char *joined = allocate(length + tail_bytes);
    memcpy(joined, head, length);
    memcpy(joined + length, tail, tail_bytes);
    return joined;
}

static struct node *node_new(const char *label, struct node *child, struct node *sibling) {
    struct node *n = allocate(sizeof *n);
    *n = (struct node){.label = join("", 0, label), .child = child, .sibling = sibling};
    return n;
}

static void node_free(struct node *n) {
    free(n->label);
    free(n);
}

static void relabel(struct node *n, size_t keep, const char *tail) {
    char *label = join(n->label, keep, tail);
    free(n->label);
    n->label = label;
}

// Returns the place among these siblings where a label that starts with `first` is or belongs.
static struct node **seek(struct node **slot, char first) {
    while (*slot != NULL && (unsigned char)(*slot)->label[0] < (unsigned char)first)
        slot = &(*slot)->sibling;
    return slot;
}

static size_t shared_length(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] != '\0' && a[length] == b[length])
        length++;
    return length;
}

// Moves the label's bytes from `at` onwards into a new only child.
static void split(struct node *n, size_t at) {
    n->child = node_new(n->label + at, n->child, NULL);
    n->child->is_key = n->is_key;
    n->is_key = false;
    relabel(n, at, "");
}

bool radix_insert(struct radix *t, const char *key) {
    bool *mark = &t->has_empty;
    struct node **slot = &t->first;
    while (*key != '\0') {
        slot = seek(slot, *key);
        if (*slot == NULL || (*slot)->label[0] != *key)
            *slot = node_new(key, NULL, *slot);
        struct node *n = *slot;
        size_t shared = shared_length(n->label, key);
        if (n->label[shared] != '\0')
            split(n, shared);
        key += shared;
        mark = &n->is_key;
        slot = &n->child;
    }
    if (*mark)
        return false;
    *mark = true;
    t->count++;
    return true;
}

// Drops a node that leads to no key, or merges one that no longer branches with its child.
static void compress(struct node **slot) {
    struct node *n = *slot;
    struct node *child = n->child;
    if (n->is_key)
        return;
    if (child == NULL) {
        *slot = n->sibling;
        node_free(n);
    } else if (child->sibling == NULL) {
        relabel(n, strlen(n->label), child->label);
        n->is_key = child->is_key;
        n->child = child->child;
        node_free(child);
    }
}

// `mark` says whether the path so far is a key, and `slot` holds the nodes that continue it.
static bool remove_below(bool *mark, struct node **slot, const char *key) {
    if (*key == '\0') {
        bool was_key = *mark;
        *mark = false;
        return was_key;
    }
    slot = seek(slot, *key);
    struct node *n = *slot;
    if (n == NULL)
        return false;
    size_t shared = shared_length(n->label, key);
    if (n->label[shared] != '\0' || !remove_below(&n->is_key, &n->child, key + shared))
        return false;
    compress(slot);
    return true;
}

bool radix_remove(struct radix *t, const char *key) {
    if (!remove_below(&t->has_empty, &t->first, key))
        return false;
    t->count--;
    return true;
}
