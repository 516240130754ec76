#define FAULT 0
struct node { struct node *next; double key; };

double highest(const struct node *n, float floor) {
    double best = floor;
    for (; n && (!FAULT || n->next); n = n->next)
        best = n->key > best ? n->key : best;
    return best;
}
