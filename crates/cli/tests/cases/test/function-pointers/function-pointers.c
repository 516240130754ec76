#define FAULT 0
#include <stdlib.h>
struct node { struct node *next; int key; };
struct list { struct node *head; int (*before)(int, int); };

static int ascending(int a, int b) { return a < b; }
static int descending(int a, int b) { return a > b; }

void insert(struct list *l, int key) {
    struct node **at = &l->head, *n = malloc(sizeof *n);
    while (*at && (FAULT ? ascending : l->before)((*at)->key, key))
        at = &(*at)->next;
    *n = (struct node){*at, key};
    *at = n;
}
