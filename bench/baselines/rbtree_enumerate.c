// A hand-written enumerator of red-black trees with a black root and the keys 0..n-1. It rewrites
// one array of nodes in place, meets no dead end, and shows each tree to a visitor.
//
//     cc -O2 rbtree_enumerate.c -o rbtree_enumerate && ./rbtree_enumerate 30
#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SIZE = 48, MAX_BLACK = 6 };

enum color { RED, BLACK };

struct node {
    struct node *left, *right, *parent;
    int key;
    enum color color;
};

// One way to root a subtree. An empty child has no menu.
struct choice {
    const struct menu *left, *right;
    int left_size;
    enum color color;
};

// Every way to root a subtree that leads to at least one tree.
struct menu {
    int count;
    struct choice choices[2 * MAX_SIZE];
};

// A subtree that is still to be built, on the nodes from `first` on.
struct hole {
    const struct menu *menu;
    struct node *first, *parent;
    struct node **slot;
    const struct hole *next;
};

// By size, black height and the colour of the parent.
static struct menu menus[MAX_SIZE + 1][MAX_BLACK + 1][2];
static struct node nodes[MAX_SIZE];
static struct node *root;
static uint64_t visited;

// The barrier makes the compiler assume that the whole tree is read, so no store is dropped.
__attribute__((noinline)) static void visit(const struct node *tree) {
    __asm__ volatile("" : : "r"(tree) : "memory");
    visited++;
}

static bool exists(int size, int black, enum color parent) {
    return size == 0 ? black == 0 : black >= 0 && menus[size][black][parent].count > 0;
}

static void offer(struct menu *menu, int size, int black, enum color color) {
    int below = black - (color == BLACK);
    for (int left = 0; left < size; left++) {
        int right = size - 1 - left;
        if (exists(left, below, color) && exists(right, below, color))
            menu->choices[menu->count++] = (struct choice){
                .left = left > 0 ? &menus[left][below][color] : NULL,
                .right = right > 0 ? &menus[right][below][color] : NULL,
                .left_size = left,
                .color = color,
            };
    }
}

static void write_menus(void) {
    for (int size = 1; size <= MAX_SIZE; size++)
        for (int black = 0; black <= MAX_BLACK; black++) {
            offer(&menus[size][black][RED], size, black, BLACK);
            offer(&menus[size][black][BLACK], size, black, BLACK);
            offer(&menus[size][black][BLACK], size, black, RED);
        }
}

// A subtree of one node has one form, so it is written at once and never becomes a hole.
static struct node *leaf(const struct menu *menu, struct node *n, struct node *parent) {
    if (menu == NULL)
        return NULL;
    n->left = NULL;
    n->right = NULL;
    n->parent = parent;
    n->color = menu->choices[0].color;
    return n;
}

static bool is_hole(const struct menu *menu) {
    return menu != NULL && menu >= &menus[2][0][0];
}

// Fills this hole and all that follow it, in every way.
static void fill(const struct hole *hole) {
    const struct menu *menu = hole->menu;
    for (const struct choice *c = menu->choices; c < menu->choices + menu->count; c++) {
        struct node *n = hole->first + c->left_size;
        *hole->slot = n;
        n->parent = hole->parent;
        n->color = c->color;

        struct hole left, right;
        const struct hole *next = hole->next;
        if (is_hole(c->right)) {
            right = (struct hole){c->right, n + 1, n, &n->right, next};
            next = &right;
        } else {
            n->right = leaf(c->right, n + 1, n);
        }
        if (is_hole(c->left)) {
            left = (struct hole){c->left, hole->first, n, &n->left, next};
            next = &left;
        } else {
            n->left = leaf(c->left, hole->first, n);
        }

        if (next != NULL)
            fill(next);
        else
            visit(root);
    }
}

int main(int argc, char **argv) {
    char *end = NULL;
    long size = argc == 2 ? strtol(argv[1], &end, 10) : -1;
    if (size < 0 || size > MAX_SIZE || end == argv[1] || *end != '\0') {
        fprintf(stderr, "usage: rbtree_enumerate N, with N from 0 to %d\n", MAX_SIZE);
        return 2;
    }
    write_menus();
    for (int key = 0; key < size; key++)
        nodes[key].key = key;
    if (size == 0)
        visit(NULL);
    // The root must be black, just as under a red parent.
    for (int black = 1; black <= MAX_BLACK; black++)
        fill(&(struct hole){&menus[size][black][RED], nodes, NULL, &root, NULL});
    printf("%" PRIu64 "\n", visited);
    return 0;
}
