#define FAULT 0
#include <assert.h>
#include <stdlib.h>
struct node { struct node *next; int key; };

void *take(size_t size) {
    size_t *header = malloc(2 * sizeof *header + size);
    header[0] = size;
    return header + 2;
}

void give(void *object) {
    size_t *header = (size_t *)object - 2;
    assert(header[0] == sizeof(struct node));
    free(header);
}

struct node *push(struct node *head, int key) {
    struct node *n = take(sizeof *n);
    *n = (struct node){head, key};
    return n;
}

struct node *pop(struct node *head) {
    struct node *next = head ? head->next : NULL;
    if (head && (!FAULT || next))
        give(head);
    return next;
}
