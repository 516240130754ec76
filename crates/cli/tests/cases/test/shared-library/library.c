#include <stdlib.h>
#include "list.h"

static long *pushes;

struct node *push(struct node *head, int key) {
    if (!pushes)
        pushes = calloc(1, sizeof *pushes);
    ++*pushes;
    struct node *n = malloc(sizeof *n);
#ifdef FAULT
    if (head)
        n = malloc(sizeof *n);
#endif
    *n = (struct node){head, key};
    return n;
}
