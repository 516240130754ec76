// Red-black trees: one with a global sentinel, and one with the colour in the parent pointer.
enum shade { SHADE_BLACK, SHADE_RED };
struct node {
    struct node *left, *right, *parent;
    enum shade colour;
    int key;
};
static struct node nil;

int node_depth(const struct node *root) { return root == &nil ? 0 : 1 + node_depth(root->left); }

struct hook {
    unsigned long parent_color;
    struct hook *left, *right;
};
struct timers {
    struct hook *root;
};
struct timer {
    int due;
    struct hook hook;
};

struct hook *timers_first(const struct timers *t) {
    struct hook *h = t->root;
    if (!h)
        return h;
    while (h->left)
        h = h->left;
    return h;
}
