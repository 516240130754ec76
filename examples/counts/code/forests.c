// Validators of heaps that are forests.
#include <limits.h>

#include "../types.h"
#include "visited.h"

// The length of a ring of siblings, or -1 if it or anything below it is badly linked.
static int ring_length(struct visited *seen, const struct fibonacci_node *first,
                       const struct fibonacci_node *parent) {
    int length = 0;
    for (const struct fibonacci_node *n = first; n && (n != first || !length); n = n->right) {
        if (!visit(seen, n) || n->parent != parent || !n->right || n->right->left != n)
            return -1;
        int children = ring_length(seen, n->child, n);
        if (children < 0 || n->degree != children)
            return -1;
        length++;
    }
    return length;
}

bool fibonacci_ok(const struct fibonacci_heap *h) {
    struct visited seen = {.count = 0};
    if (ring_length(&seen, h->first, NULL) < 0)
        return false;
    if (!h->first || !h->least)
        return h->first == h->least;
    bool is_root = false;
    for (int i = 0; i < seen.count; i++)
        is_root |= seen.nodes[i] == h->least && !h->least->parent;
    for (int i = 0; is_root && i < seen.count; i++) {
        const struct fibonacci_node *n = seen.nodes[i];
        if (n->key < (n->parent ? n->parent : h->least)->key)
            return false;
    }
    return is_root;
}

// The children of `parent` have degrees that fall to 0.
static bool children_ok(struct visited *seen, const struct binomial_node *parent) {
    const struct binomial_node *n = parent->child;
    for (int degree = parent->degree; degree-- > 0; n = n->sibling)
        if (!n || !visit(seen, n) || n->parent != parent || n->degree != degree ||
            !children_ok(seen, n))
            return false;
    return !n;
}

bool binomial_ok(const struct binomial_node *first) {
    struct visited seen = {.count = 0};
    int above = -1;
    for (const struct binomial_node *n = first; n; above = n->degree, n = n->sibling)
        if (!visit(&seen, n) || n->parent || n->degree <= above || !children_ok(&seen, n))
            return false;
    for (int i = 0; i < seen.count; i++) {
        const struct binomial_node *n = seen.nodes[i];
        if (n->key < (n->parent ? n->parent->key : INT_MIN))
            return false;
    }
    return true;
}
