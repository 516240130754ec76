// Validators of a list and of two structures that live in arrays.
#include <limits.h>

#include "../types.h"
#include "visited.h"

bool sorted_list_ok(const struct list_node *head) {
    struct visited seen = {.count = 0};
    for (const struct list_node *n = head; n; n = n->next)
        if (!visit(&seen, n))
            return false;
    int previous = INT_MIN;
    for (const struct list_node *n = head; n; previous = n->key, n = n->next)
        if (n->key < previous)
            return false;
    return true;
}

bool array_heap_ok(const struct array_heap *h) {
    if (h->count < 0 || h->count > h->length)
        return false;
    for (int i = 0; i < h->count; i++)
        if (h->items[i] < 0 || (i > 0 && h->items[i] > h->items[(i - 1) / 2]))
            return false;
    return true;
}

bool union_find_ok(const struct union_find *u) {
    int roots = 0, lowest = 0;
    for (int i = 0; i < u->count; i++) {
        const struct element *e = &u->elements[i];
        if (e->parent < 0 || e->parent >= u->count)
            return false;
        if (e->parent != i && e->rank >= u->elements[e->parent].rank)
            return false;
        roots += e->parent == i;
        lowest += e->rank == 0;
    }
    return roots <= lowest;
}
