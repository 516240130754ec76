#include <stdbool.h>

struct node { struct node *next; int key; };
struct buffer { int *items; int count; };
int elsewhere(struct node *n);

bool trusting(struct node *n) {
    while (n->next)
        n = n->next;
    return true;
}

bool careless(struct node *n) { return n->next->key == 1; }
bool overruns(struct buffer *b) { return b->items && b->items[1] == 0; }
bool delegates(struct node *n) { return elsewhere(n); }

bool assembles(struct node *n) {
    __asm__ volatile("nop" : "+r"(n));
    return true;
}

bool slow(struct node *n) {
    for (int i = 0; i < 50000; i++) {}
    return n && !n->next;
}
