// A ring through a node that the constructor allocates.
#include <stdlib.h>

struct node {
    struct node *next;
    int value;
};
struct line {
    struct node *head, *tail;
};

void line_init(struct line *l) {
    l->head = malloc(sizeof *l->head);
    l->tail = l->head->next = l->head;
}

void line_enqueue(struct line *l, int value) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){l->head, value};
    l->tail = l->tail->next = n;
}
