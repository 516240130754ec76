// A hand-written validator of the doubly linked list, beside its guard.
#include "../../examples/dlist/dlist.c"
#include "guard.c"
#include "validate_timing.h"

static bool validate(const void *root) {
    const struct list *l = root;
    struct visited seen = visited_new(10);
    const struct node *prev = NULL, *n = l->head;
    for (; n != NULL && visit(&seen, n) && n->prev == prev; n = n->next)
        prev = n;
    visited_free(&seen);
    return n == NULL && l->tail == prev;
}

static bool guard(const void *root, const guard_options_t *options) {
    return guard_dlist_with(root, options, NULL);
}

static void *build(struct node **nodes, size_t count) {
    static struct list l;
    for (size_t i = count; i-- > 0;)
        attach_front(&l, nodes[i]);
    return &l;
}
