#define FAULT 0
#include <stdlib.h>
struct node { struct node *next; int key; };
struct table { struct node *buckets[2]; };

static unsigned bucket_of(int key) { return (unsigned)key * 7 / 4 % 2; }

void add(struct table *t, int key) {
    struct node *n = malloc(sizeof *n), **head = &t->buckets[FAULT ? key % 2 : bucket_of(key)];
    *n = (struct node){*head, key};
    *head = n;
}
