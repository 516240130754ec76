#include <stdlib.h>
struct node { struct node *next; int key; };

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){head, key};
    return n;
}
