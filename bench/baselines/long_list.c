/* Builds a doubly linked list and a search tree of N nodes, for `check` and drgn to walk.
   `long_list N` builds the list, `long_list N broken` spoils a link near its end, and
   `long_list N tree` builds the tree. */
#include <stdlib.h>
#include <string.h>

struct node {
    struct node *next, *prev;
    long key;
};

struct list {
    struct node *head;
    long count;
} list;

struct branch {
    struct branch *left, *right;
    long key;
};

struct tree {
    struct branch *root;
    long count;
} tree;

__attribute__((noinline)) void built(void) {
    __asm__ volatile("" ::: "memory");
}

static void *allocate(size_t size) {
    void *block = malloc(size);
    if (!block) {
        abort();
    }
    return block;
}

static struct branch *grow(long from, long to) {
    if (from == to) {
        return NULL;
    }
    struct branch *branch = allocate(sizeof *branch);
    long key = from + (to - from) / 2;
    *branch = (struct branch){grow(from, key), grow(key + 1, to), key};
    return branch;
}

static void fill(long count, long spoiled) {
    struct node *last = NULL;
    for (struct node **slot = &list.head; list.count < count; slot = &last->next) {
        *slot = allocate(sizeof **slot);
        **slot = (struct node){NULL, list.count == spoiled ? NULL : last, list.count};
        last = *slot;
        list.count++;
    }
}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 0) : 0;
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "tree") == 0) {
        tree = (struct tree){grow(0, count), count};
    } else {
        fill(count, strcmp(mode, "broken") == 0 ? count - 2 : -1);
    }
    built();
    return 0;
}
