// Drives jemalloc's pairing heap.
#include "../jemalloc-heap.c"
#include "driver.h"

static heap_t heap;
static extent *extents[KEYS];

static void put(int key) {
    extents[key] = malloc(sizeof(extent));
    extents[key]->age = key;
    heap_insert(&heap, extents[key]);
}

static void take(int key) {
    // Merging before the root goes keeps clear of the fault in jemalloc-fault.shape.
    if (heap.ph.root == extents[key] && heap_first(&heap) && key % 2)
        see(heap_remove_first(&heap)->age);
    else
        heap_remove(&heap, extents[key]);
    free(extents[key]);
}

static void look(int key) {
    see(heap_empty(&heap));
    if (draw(8) == 0 && !heap_empty(&heap))
        see(heap_first(&heap)->age);
}
