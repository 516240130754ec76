// A min-heap of integers in an array of fixed size. A pop leaves the last slot as it was.
#include <stdbool.h>

enum { CAPACITY = 16 };

struct heap {
    int count;
    int items[CAPACITY];
};

void heap_init(struct heap *h) {
    *h = (struct heap){0};
}

bool heap_push(struct heap *h, int item) {
    if (h->count == CAPACITY)
        return false;
    int hole = h->count++;
    for (; hole > 0 && item < h->items[(hole - 1) / 2]; hole = (hole - 1) / 2)
        h->items[hole] = h->items[(hole - 1) / 2];
    h->items[hole] = item;
    return true;
}

// The heap must not be empty.
int heap_pop(struct heap *h) {
    int least = h->items[0];
    int last = h->items[--h->count];
    int hole = 0;
    while (2 * hole + 1 < h->count) {
        int child = 2 * hole + 1;
        child += child + 1 < h->count && h->items[child + 1] < h->items[child];
        if (last <= h->items[child])
            break;
        h->items[hole] = h->items[child];
        hole = child;
    }
    h->items[hole] = last;
    return least;
}
