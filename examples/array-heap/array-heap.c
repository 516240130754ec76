// A min-heap of integers in an array that grows. Aborts when memory runs out.
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>

struct heap {
    int *items;
    size_t count;
    size_t capacity; // never zero, so doubling always makes room
};

static void reserve(struct heap *h, size_t capacity) {
    int *items = realloc(h->items, capacity * sizeof *items);
    if (items == NULL)
        abort();
    h->items = items;
    h->capacity = capacity;
}

void heap_init(struct heap *h) {
    h->items = NULL;
    h->count = 0;
    reserve(h, 1);
}

void heap_destroy(struct heap *h) {
    free(h->items);
}

void heap_push(struct heap *h, int item) {
    if (h->count == h->capacity)
        reserve(h, 2 * h->capacity);
    size_t hole = h->count++;
    while (hole > 0 && item < h->items[(hole - 1) / 2]) {
        h->items[hole] = h->items[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    h->items[hole] = item;
}

// Removes and returns the least item. The heap must not be empty.
int heap_pop(struct heap *h) {
    assert(h->count > 0);
    int least = h->items[0];
    int last = h->items[--h->count];
    size_t hole = 0;
    for (size_t child = 1; child < h->count; child = 2 * hole + 1) {
        if (child + 1 < h->count && h->items[child + 1] < h->items[child])
            child++;
        if (last <= h->items[child])
            break;
        h->items[hole] = h->items[child];
        hole = child;
    }
    h->items[hole] = last;
    return least;
}
