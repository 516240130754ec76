#include <stdlib.h>
struct node { struct node *next; int key; };

#ifdef NEEDS_OPTIMISER
void optimised_away(void);
#define abort() int never = 0; if (never) optimised_away(); abort()
#endif

static struct node *out_of_memory(void) {
    abort();
}

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    if (!n)
        return out_of_memory();
    *n = (struct node){head, key};
    return n;
}

struct node *second(struct node *head) {
    return head ? head->next : NULL;
}
