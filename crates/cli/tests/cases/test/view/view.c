#define FAULT 0
#include <stdint.h>
struct node { uintptr_t link; };

struct node *unlink_next(struct node *n) {
    struct node *next = (struct node *)(n->link & ~(uintptr_t)1);
    n->link = FAULT ? next->link : (next->link & ~(uintptr_t)1) | (n->link & 1);
    return next;
}
