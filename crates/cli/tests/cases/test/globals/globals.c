#define FAULT 0
#include <assert.h>
#include <stdlib.h>
struct node { struct node *next; int key; };
static struct node nil = {&nil, 0};
static struct node *head = &nil;
static int length;

void push(int key) {
    static int calls;
    assert(calls++ == 0);
    struct node *n = malloc(sizeof *n);
    *n = (struct node){FAULT && length == 0 ? NULL : head, key};
    head = n;
    length++;
}
