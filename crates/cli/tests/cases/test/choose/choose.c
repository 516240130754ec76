#define FAULT 0
#include <stdlib.h>
struct node { struct node *next; int key, level; };

static int coin(void) { return 0; }

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){head, key, coin()};
    while (random() % 2 && n->level < 2 + FAULT)
        n->level++;
    return n;
}
