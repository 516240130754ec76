#define FAULT 0
#include <stdlib.h>
struct node { struct node *next; int *key; };

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return head;
    *n = (struct node){head, malloc(sizeof key)};
    if (!n->key) {
        if (!FAULT)
            free(n);
        return head;
    }
    *n->key = key;
    return n;
}
