// Two headers over one node type, whose views must be declared once.
struct node { unsigned long parent_color; struct node *left, *right; };
struct tree { struct node *root; };
struct counted { struct node *root; int count; };
int tree_empty(const struct tree *t) { return !t->root; }
int __tree_peek(const struct tree *t) { return !t->root->left; }
int counted_length(const struct counted *t) { return t->count; }
