#include "array-heap/array-heap.c"
#include "hash-table/hash-table.c"
#include "radix-tree/radix-tree.c"
#include "note.h"

void run(void) {
    struct heap heap;
    struct table table;
    struct radix radix;
    heap_init(&heap), table_init(&table), radix_init(&radix);
    for (int step = 0; step < 400; step++) {
        char word[5] = "";
        for (int i = draw(5); i-- > 0;) word[i] = 'a' + draw(2);
        struct entry *e = malloc(sizeof *e);
        e->key = draw(60) - 30;
        if (draw(3)) {
            heap_push(&heap, e->key);
            note(table_insert(&table, e)), note(radix_insert(&radix, word));
        } else {
            if (heap.count) note(heap_pop(&heap));
            free(table_remove(&table, e->key));
            note(radix_remove(&radix, word));
        }
        note(table.count), note(table.width), note(radix.count);
    }
    heap_destroy(&heap);
}
