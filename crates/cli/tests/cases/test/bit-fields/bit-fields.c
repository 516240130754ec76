#define FAULT 0
struct node { struct node *next; unsigned red : 1; int balance : 2; };

void flip(struct node *n) {
    for (; n; n = n->next) {
        n->red = !n->red;
        n->balance = FAULT && n->balance < 0 ? 0 : -n->balance;
    }
}
