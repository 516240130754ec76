#define FAULT 0
#include <stdlib.h>
struct item { int weight; };
struct node { struct node *next; void *data, *tag; };

struct node *pop(struct node *n) {
    struct node *next = n->next;
    if (!FAULT || !n->tag)
        free(n->data);
    free(n);
    return next;
}
