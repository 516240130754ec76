#include <stdlib.h>
struct node { struct node *next; int key; };

struct node *renew(struct node *head) {
    struct node old = *head;
    free(head);
    head = malloc(sizeof *head);
    *head = old;
    return head;
}
