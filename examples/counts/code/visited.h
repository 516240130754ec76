// The set of nodes that a validator has met. In order of arrival, it is also the work list.
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum { MAX_NODES = 16 };

struct visited {
    const void *nodes[MAX_NODES];
    int count;
};

// False if the node was there already, or there is no room.
static bool visit(struct visited *seen, const void *node) {
    for (int i = 0, count = seen->count; i < count; i++)
        if (seen->nodes[i] == node)
            return false;
    if (seen->count == MAX_NODES)
        return false;
    seen->nodes[seen->count++] = node;
    return true;
}
