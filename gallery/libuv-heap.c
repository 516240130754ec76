// Timers in libuv's heap, earliest first.
#include "upstream/libuv/src/heap-inl.h"

struct timer {
    int due;
    struct heap_node node;
};

static int due(const struct heap_node *node) {
    return ((const struct timer *)((const char *)node - offsetof(struct timer, node)))->due;
}

int earlier(const struct heap_node *a, const struct heap_node *b) {
    return due(a) < due(b);
}
