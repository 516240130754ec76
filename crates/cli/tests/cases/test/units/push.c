#include "node.h"

static struct node *set(struct node *n, struct node *next) {
    n->next = next;
    return n;
}

struct node *push(struct node *head, int key) { return set(make(key), head); }

int main(void) { return 0; }
