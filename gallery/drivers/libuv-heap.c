// Drives libuv's heap.
#include "../libuv-heap.c"
#include "driver.h"

static struct heap heap;
static struct timer *timers[KEYS];

static void put(int key) {
    timers[key] = malloc(sizeof(struct timer));
    timers[key]->due = key;
    heap_insert(&heap, &timers[key]->node, earlier);
}

static void take(int key) {
    if (heap_min(&heap) == &timers[key]->node)
        heap_dequeue(&heap, earlier);
    else
        heap_remove(&heap, &timers[key]->node, earlier);
    free(timers[key]);
}

static void look(int key) {
    see(heap.nelts);
    see(heap_min(&heap) ? due(heap_min(&heap)) : -1);
}
