// A hand-written validator of the red-black tree, beside its guard.
#include "../../examples/rbtree/rbtree.c"
#include "guard.c"
#include "validate_timing.h"

// No red-black tree is deeper, so plain recursion is safe.
enum { MAX_DEPTH = 128 };

// The black height, or -1.
static int check(struct visited *seen, const struct node *n, const struct node *parent, int64_t lo,
                 int64_t hi, int depth) {
    if (n == NULL)
        return 0;
    if (depth > MAX_DEPTH || !visit(seen, n) || n->parent != parent || n->key <= lo || hi <= n->key)
        return -1;
    if (n->color != BLACK && (n->color != RED || parent == NULL || parent->color != BLACK))
        return -1;
    int left = check(seen, n->left, n, lo, n->key, depth + 1);
    if (left < 0 || check(seen, n->right, n, n->key, hi, depth + 1) != left)
        return -1;
    return left + (n->color == BLACK);
}

static bool validate(const void *root) {
    const struct tree *t = root;
    struct visited seen = visited_new(10);
    bool valid = check(&seen, t->root, NULL, INT64_MIN, INT64_MAX, 0) >= 0;
    visited_free(&seen);
    return valid && seen.count == t->count;
}

static bool guard(const void *root, const guard_options_t *options) {
    return guard_rbtree_with(root, options, NULL);
}

// A balanced tree in which only the last level, if it is not full, is red.
static struct node *subtree(struct node **nodes, size_t from, size_t to, struct node *parent,
                            int black) {
    if (from == to)
        return NULL;
    size_t middle = from + (to - from) / 2;
    struct node *n = nodes[middle];
    *n = (struct node){subtree(nodes, from, middle, n, black - 1),
                       subtree(nodes, middle + 1, to, n, black - 1), parent, (int)middle,
                       black > 0 ? BLACK : RED};
    return n;
}

static void *build(struct node **nodes, size_t count) {
    static struct tree t;
    int full_levels = 63 - __builtin_clzll(count + 1);
    t = (struct tree){subtree(nodes, 0, count, NULL, full_levels), count};
    return &t;
}
