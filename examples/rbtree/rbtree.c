// A set of integers in a red-black tree with parent pointers.
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

enum color { RED, BLACK };

struct node {
    struct node *left, *right, *parent;
    int key;
    enum color color;
};

struct tree {
    struct node *root;
    size_t count;
};

void tree_init(struct tree *t) {
    t->root = NULL;
    t->count = 0;
}

static bool is_red(const struct node *n) {
    return n != NULL && n->color == RED;
}

// Hangs `heir`, which may be null, where `old` hangs now.
static void replace(struct tree *t, const struct node *old, struct node *heir) {
    struct node *parent = old->parent;
    if (parent == NULL)
        t->root = heir;
    else if (parent->left == old)
        parent->left = heir;
    else
        parent->right = heir;
    if (heir != NULL)
        heir->parent = parent;
}

static void rotate_left(struct tree *t, struct node *n) {
    struct node *up = n->right;
    n->right = up->left;
    if (n->right != NULL)
        n->right->parent = n;
    replace(t, n, up);
    up->left = n;
    n->parent = up;
}

static void rotate_right(struct tree *t, struct node *n) {
    struct node *up = n->left;
    n->left = up->right;
    if (n->left != NULL)
        n->left->parent = n;
    replace(t, n, up);
    up->right = n;
    n->parent = up;
}

static struct node *find(const struct tree *t, int key) {
    struct node *n = t->root;
    while (n != NULL && n->key != key)
        n = key < n->key ? n->left : n->right;
    return n;
}

bool tree_contains(const struct tree *t, int key) {
    return find(t, key) != NULL;
}

// `n` is red, and its parent may be red too.
static void repair_insert(struct tree *t, struct node *n) {
    while (is_red(n->parent)) {
        struct node *parent = n->parent;
        struct node *grand = parent->parent;
        struct node *uncle = parent == grand->left ? grand->right : grand->left;
        if (is_red(uncle)) {
            parent->color = BLACK;
            uncle->color = BLACK;
            grand->color = RED;
            n = grand;
            continue;
        }
        if (parent == grand->left) {
            if (n == parent->right)
                rotate_left(t, parent);
            rotate_right(t, grand);
        } else {
            if (n == parent->left)
                rotate_right(t, parent);
            rotate_left(t, grand);
        }
        grand->parent->color = BLACK;
        grand->color = RED;
        break;
    }
    t->root->color = BLACK;
}

// Returns 1 if the key was added and 0 if it was there already. Aborts when memory runs out.
int tree_insert(struct tree *t, int key) {
    struct node *parent = NULL;
    struct node **slot = &t->root;
    while (*slot != NULL) {
        parent = *slot;
        if (key == parent->key)
            return 0;
        slot = key < parent->key ? &parent->left : &parent->right;
    }
    struct node *n = malloc(sizeof *n);
    if (n == NULL)
        abort();
    *n = (struct node){.parent = parent, .key = key, .color = RED};
    *slot = n;
    t->count++;
    repair_insert(t, n);
    return 1;
}

// Paths through `n`, a child of `parent` that may be null, are one black node short.
static void repair_remove(struct tree *t, struct node *n, struct node *parent) {
    while (parent != NULL && !is_red(n)) {
        bool on_left = n == parent->left;
        struct node *sibling = on_left ? parent->right : parent->left;
        if (is_red(sibling)) {
            sibling->color = BLACK;
            parent->color = RED;
            if (on_left)
                rotate_left(t, parent);
            else
                rotate_right(t, parent);
            sibling = on_left ? parent->right : parent->left;
        }
        if (!is_red(sibling->left) && !is_red(sibling->right)) {
            sibling->color = RED;
            n = parent;
            parent = n->parent;
            continue;
        }
        if (on_left) {
            if (!is_red(sibling->right))
                rotate_right(t, sibling);
            rotate_left(t, parent);
        } else {
            if (!is_red(sibling->left))
                rotate_left(t, sibling);
            rotate_right(t, parent);
        }
        struct node *top = parent->parent;
        top->color = parent->color;
        top->left->color = BLACK;
        top->right->color = BLACK;
        return;
    }
    if (n != NULL)
        n->color = BLACK;
}

// Returns 1 if the key was removed and 0 if it was absent.
int tree_remove(struct tree *t, int key) {
    struct node *n = find(t, key);
    if (n == NULL)
        return 0;
    if (n->left != NULL && n->right != NULL) {
        struct node *next = n->right;
        while (next->left != NULL)
            next = next->left;
        n->key = next->key;
        n = next;
    }
    struct node *child = n->left != NULL ? n->left : n->right;
    replace(t, n, child);
    if (n->color == BLACK)
        repair_remove(t, child, n->parent);
    free(n);
    t->count--;
    return 1;
}
