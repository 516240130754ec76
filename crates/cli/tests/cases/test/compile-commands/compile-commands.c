#define FAULT 0
#include <stdlib.h>
#include <node.h>

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){head, FAULT ? key % BUCKETS : key};
    return n;
}
