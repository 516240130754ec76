#include <stdlib.h>

struct node {
    struct node *next;
    int value;
};

struct queue {
    struct node *head;
    int pops;
};

void init(struct queue *q) {
    *q = (struct queue){0};
}

void push(struct queue *q, int value) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){q->head, value};
    q->head = n;
}

// The fault shows only after a history, of which the predicate says nothing.
void drop(struct queue *q, struct node *n) {
    struct node **at = &q->head;
    while (*at != n)
        at = &(*at)->next;
    *at = n->next;
    if (++q->pops != LIMIT)
        free(n);
}
