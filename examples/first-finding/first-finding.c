// A sorted doubly linked list with one bug. Walking it forwards shows nothing wrong.
#include <stdlib.h>

struct node {
    struct node *prev, *next;
    int key;
};

struct list {
    struct node *head;
};

void list_init(struct list *l) {
    l->head = NULL;
}

void list_insert(struct list *l, int key) {
    struct node *n = calloc(1, sizeof *n);
    if (n == NULL)
        abort();
    n->key = key;

    if (l->head == NULL || key <= l->head->key) {
        n->next = l->head;
        if (l->head != NULL)
            l->head->prev = n;
        l->head = n;
        return;
    }

    struct node *at = l->head;
    while (at->next != NULL && at->next->key < key)
        at = at->next;
    n->prev = at;
    n->next = at->next;
    at->next = n;
}
