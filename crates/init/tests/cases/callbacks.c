// A comparator in the header, keys behind `void *`, and a constructor that allocates.
#include <stdlib.h>

typedef int (*compare_fn)(const void *, const void *);
struct item {
    void *key;
    struct item *next;
};
typedef struct {
    struct item *first;
    compare_fn compare;
    void (*release)(void *);
    unsigned length;
} bag;

int by_number(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

bag *bag_new(compare_fn compare) {
    bag *b = calloc(1, sizeof *b);
    b->compare = compare;
    return b;
}

void bag_add(bag *b, void *key) {
    struct item **slot = &b->first, *item = malloc(sizeof *item);
    while (*slot && b->compare((*slot)->key, key) < 0)
        slot = &(*slot)->next;
    *item = (struct item){key, *slot};
    *slot = item;
    b->length++;
}

void bag_each(bag *b, void (*visit)(void *, int)) {
    for (struct item *i = b->first; i; i = i->next)
        visit(i->key, 0);
}

void bag_free(bag *b) {
    for (struct item *i = b->first, *next; i; i = next) {
        next = i->next;
        if (b->release)
            b->release(i->key);
        free(i);
    }
    free(b);
}
