#define FAULT 0
struct node { struct node *left, *right; int visits; };

void mark(struct node *n) {
    if (!n || (!FAULT && n->visits))
        return;
    n->visits++;
    mark(n->left);
    mark(n->right);
}
