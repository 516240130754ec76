#include <stdbool.h>
#include <stdlib.h>

struct node {
    struct node *next;
    int key;
};

struct list {
    struct node *head;
    long changes;
};

struct list *list_new(void) {
    return calloc(1, sizeof(struct list));
}

void list_add(struct list *l, int key) {
    struct node **at = &l->head;
    while (*at != NULL && (*at)->key < key)
        at = &(*at)->next;
    l->changes++;
    if (*at != NULL && (*at)->key == key)
        return;
    struct node *n = malloc(sizeof *n);
    *n = (struct node){*at, key};
    *at = n;
}

bool is_sorted(const struct list *l) {
    int last = -1;
    for (const struct node *n = l->head; n != NULL; last = n->key, n = n->next)
        if (n->key <= last)
            return false;
    return true;
}

bool has_no_gap(const struct list *l) {
    for (const struct node *n = l->head; is_sorted(l) && n != NULL && n->next != NULL; n = n->next)
        if (n->next->key != n->key + 1)
            return false;
    return is_sorted(l);
}
