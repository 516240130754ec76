#include "compare/array-heap.c"

#include "driver.h"

static struct heap heap;

static int starts(void) { return 1; }
static int moves(void) { return values + 1; }
static void start(int way) { heap_init(&heap); }

static bool move(int way) {
    if (way < values)
        return heap_push(&heap, way);
    return heap.count > 0 && (heap_pop(&heap), true);
}

static void print(void) {
    printf("%d ", heap.count);
    for (int i = 0; i < heap.count; i++)
        printf("%d,", heap.items[i]);
}
