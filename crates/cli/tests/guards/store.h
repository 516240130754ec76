#ifndef STORE_H
#define STORE_H
#include <stddef.h>

enum { MAX_NAME = 64 };

struct item { struct item *next; int key; };
struct branch { struct branch *left, *right; long key; };
struct store {
    struct item *items;
    size_t count;
    struct branch *index;
    long *slots;
    size_t capacity;
    const char *name;
};

int store_add(struct store *s, struct item *item);
int store_first(const struct store *s);
#endif
