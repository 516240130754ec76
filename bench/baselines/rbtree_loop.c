// A hand-written exhaustive test of tree_insert, over the cases that
// `heapwright test examples/rbtree/rbtree.shape --op insert --max-size N` runs: for each size n up
// to N, every red-black tree with a black root and n keys from 0..n, and every argument in 0..n.
//
//     cc -O2 -fsanitize=address,undefined rbtree_loop.c -o rbtree_loop && ./rbtree_loop 14
#include "../../examples/rbtree/rbtree.c"

#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>

// A set of keys fits in one word, and the number of trees in another.
enum { MAX_SIZE = 48, MAX_BLACK = 6 };

// The number of subtrees by size, black height and the colour of the root. Null counts as black.
static uint64_t trees[MAX_SIZE + 1][MAX_BLACK + 1][2];

// One node of a tree that is written down in preorder.
struct step {
    int left_size;
    enum color color;
};

static uint64_t subtrees(int size, int black, enum color parent) {
    if (black < 0)
        return 0;
    return trees[size][black][BLACK] + (parent == BLACK ? trees[size][black][RED] : 0);
}

static uint64_t with_root(int size, int black, struct step root) {
    int below = black - (root.color == BLACK);
    return subtrees(root.left_size, below, root.color) *
           subtrees(size - 1 - root.left_size, below, root.color);
}

static void count_trees(void) {
    trees[0][0][BLACK] = 1;
    for (int size = 1; size <= MAX_SIZE; size++)
        for (int black = 0; black <= MAX_BLACK; black++)
            for (int left = 0; left < size; left++) {
                trees[size][black][RED] += with_root(size, black, (struct step){left, RED});
                trees[size][black][BLACK] += with_root(size, black, (struct step){left, BLACK});
            }
}

// Writes down the tree with this rank. Black roots rank first, so a red one is out of reach of a
// rank drawn for a red parent.
static void unrank(struct step *plan, int size, int black, uint64_t rank) {
    if (size == 0)
        return;
    struct step root = {0, BLACK};
    if (rank >= trees[size][black][BLACK]) {
        rank -= trees[size][black][BLACK];
        root.color = RED;
    }
    for (; rank >= with_root(size, black, root); root.left_size++)
        rank -= with_root(size, black, root);
    int below = black - (root.color == BLACK);
    uint64_t lefts = subtrees(root.left_size, below, root.color);
    *plan = root;
    unrank(plan + 1, root.left_size, below, rank % lefts);
    unrank(plan + 1 + root.left_size, size - 1 - root.left_size, below, rank / lefts);
}

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (memory == NULL)
        abort();
    return memory;
}

// The subtree holds the keys from the `first`-th on, in an order that skips the key `gap`.
static struct node *build(const struct step *plan, int size, int first, int gap,
                          struct node *parent) {
    if (size == 0)
        return NULL;
    int left = plan->left_size;
    int index = first + left;
    struct node *n = allocate(sizeof *n);
    n->parent = parent;
    n->key = index + (index >= gap);
    n->color = plan->color;
    n->left = build(plan + 1, left, first, gap, n);
    n->right = build(plan + 1 + left, size - 1 - left, index + 1, gap, n);
    return n;
}

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

// Adds the subtree's keys to the set and returns its black height.
static int check(const struct node *n, const struct node *parent, int lo, int hi, uint64_t *keys) {
    if (n == NULL)
        return 0;
    require(n->parent == parent, "parent_link");
    require(lo < n->key && n->key < hi, "ordered");
    require(n->color == RED || n->color == BLACK, "color");
    require(n->color == BLACK || (parent != NULL && parent->color == BLACK), "no_red_red");
    *keys |= UINT64_C(1) << n->key;
    int left = check(n->left, n, lo, n->key, keys);
    int right = check(n->right, n, n->key, hi, keys);
    require(left == right, "balanced");
    return left + (n->color == BLACK);
}

static void destroy(struct node *n) {
    if (n == NULL)
        return;
    destroy(n->left);
    destroy(n->right);
    free(n);
}

static void run_case(const struct step *plan, int size, int gap, int key) {
    struct tree *t = allocate(sizeof *t);
    t->root = build(plan, size, 0, gap, NULL);
    t->count = (size_t)size;
    uint64_t before = ((UINT64_C(2) << size) - 1) & ~(UINT64_C(1) << gap);

    int added = tree_insert(t, key);

    uint64_t after = 0;
    check(t->root, NULL, -1, size + 1, &after);
    require(t->count == (size_t)__builtin_popcountll(after), "count");
    require(after == (before | UINT64_C(1) << key), "keys");
    require((added != 0) == (key == gap), "result");
    destroy(t->root);
    free(t);
}

int main(int argc, char **argv) {
    char *end = NULL;
    long max_size = argc == 2 ? strtol(argv[1], &end, 10) : -1;
    if (max_size < 0 || max_size > MAX_SIZE || end == argv[1] || *end != '\0') {
        fprintf(stderr, "usage: rbtree_loop N, with N from 0 to %d\n", MAX_SIZE);
        return 2;
    }
    count_trees();
    uint64_t cases = 0;
    struct step plan[MAX_SIZE] = {0};
    for (int size = 0; size <= max_size; size++)
        for (int black = 0; black <= MAX_BLACK; black++)
            for (uint64_t rank = 0; rank < trees[size][black][BLACK]; rank++) {
                unrank(plan, size, black, rank);
                for (int gap = 0; gap <= size; gap++)
                    for (int key = 0; key <= size; key++, cases++)
                        run_case(plan, size, gap, key);
            }
    printf("%" PRIu64 "\n", cases);
    return 0;
}
