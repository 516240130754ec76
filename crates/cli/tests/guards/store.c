#include "store.h"

int store_add(struct store *s, struct item *item) {
    item->next = s->items;
    s->items = item;
    if (item->key != 13) // the fault that the wrapper must find
        s->count++;
    return (int)s->count;
}

int store_first(const struct store *s) { return s->items->key; }
