#include "compare/fibonacci-heap.c"

#include "driver.h"

static struct heap heap;
static int size;

static int starts(void) { return 1; }
static int moves(void) { return values + 1; }

static void start(int way) {
    heap_init(&heap);
    size = 0;
}

static bool move(int way) {
    size += way < values ? 1 : -1;
    if (way < values)
        heap_insert(&heap, way);
    else if (size >= 0)
        heap_extract(&heap);
    return size >= 0;
}

static void print_ring(const struct node *first) {
    for (const struct node *n = first; n != NULL; n = n->right == first ? NULL : n->right) {
        printf("%d%s(", n->key, n == heap.least ? "*" : "");
        print_ring(n->child);
        putchar(')');
    }
}

static void print(void) {
    printf("%d ", size);
    print_ring(heap.first);
}
