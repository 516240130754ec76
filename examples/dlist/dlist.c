// A doubly linked list of integers with a head and a tail. The list owns its nodes.
#include <stdlib.h>

struct node {
    struct node *prev, *next;
    int value;
};

struct list {
    struct node *head, *tail;
};

void list_init(struct list *l) {
    l->head = NULL;
    l->tail = NULL;
}

static void attach_front(struct list *l, struct node *n) {
    n->prev = NULL;
    n->next = l->head;
    if (l->head != NULL)
        l->head->prev = n;
    else
        l->tail = n;
    l->head = n;
}

static void detach(struct list *l, const struct node *n) {
    if (n->prev != NULL)
        n->prev->next = n->next;
    else
        l->head = n->next;
    if (n->next != NULL)
        n->next->prev = n->prev;
    else
        l->tail = n->prev;
}

// Returns the new node, or null when memory runs out.
struct node *list_push_front(struct list *l, int value) {
    struct node *n = malloc(sizeof *n);
    if (n == NULL)
        return NULL;
    n->value = value;
    attach_front(l, n);
    return n;
}

void list_move_to_front(struct list *l, struct node *n) {
    if (n == l->head)
        return;
    detach(l, n);
    attach_front(l, n);
}

void list_remove(struct list *l, struct node *n) {
    detach(l, n);
    free(n);
}

void list_clear(struct list *l) {
    struct node *n = l->head;
    while (n != NULL) {
        struct node *next = n->next;
        free(n);
        n = next;
    }
    list_init(l);
}
