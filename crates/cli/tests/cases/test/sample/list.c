#include <stdlib.h>
struct node { struct node *next; int key; };

#ifndef LIMIT
#define LIMIT 20
#endif

static int length(const struct node *n) { return n ? 1 + length(n->next) : 0; }

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){head, length(head) >= LIMIT ? 0 : key};
    return n;
}
