#include <stdbool.h>
#include <stdlib.h>

struct node { struct node *next; int key; };
struct list { struct node *head; int count; };

static bool list_ok(const struct list *l) {
    int count = 0;
    for (const struct node *n = l->head; n; n = n->next, count++)
        if (n->key < 0 || (n->next && n->next->key < n->key))
            return false;
    return count == l->count;
}

void insert(struct list *l, int key) {
    struct node **at = &l->head, *n = malloc(sizeof *n);
    while (*at && (*at)->key < key)
        at = &(*at)->next;
    *n = (struct node){*at, key};
    *at = n;
    l->count++;
}

void push(struct list *l, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){l->head, key};
    l->head = n;
    l->count++;
}

void drop(struct list *l) {
    if (l->head)
        l->head = l->head->next, l->count--;
}

void pop(struct list *l) {
    if (l->count == 2)
        free(l->head->next);
}

void tie(struct list *l) {
    if (l->count == 1)
        l->head->next = l->head;
}

void clear(struct list *from, struct list *to) {
    for (struct node *n; (n = from->head); from->count--) {
        from->head = n->next;
        insert(to, n->key);
        free(n);
    }
}
