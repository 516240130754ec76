// A plain search in Korat's manner, compiled to native code. A candidate is a vector of numbers.
// The validator runs from its start on each, the fields that it reads are recorded, and the last
// of them is advanced. The validators are those of examples/counts/code, on numbered nodes.
//
//     cc -O2 reexecute.c -o reexecute && ./reexecute binary_tree 12
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 15, NONE = 0, HEADER = 0, RED = 0 };
enum field { LEFT, RIGHT, PARENT, CHILD, KEY, EXTRA, FIELDS };
enum { CELLS = (MAX_NODES + 1) * FIELDS };

static int size;
static int vector[CELLS];
static bool is_read[CELLS];
// The fields read so far, each with its last value.
static struct { int cell, last; } trail[CELLS];
static int depth;
static int nodes; // the highest node that a field read so far points to

static inline int read_up_to(int node, enum field field, int last) {
    int cell = node * FIELDS + (int)field;
    if (!is_read[cell]) {
        is_read[cell] = true;
        trail[depth].cell = cell;
        trail[depth++].last = last;
    }
    return vector[cell];
}

static inline int number(int node, enum field field, int count) {
    return read_up_to(node, field, count - 1);
}

// Only the first unused node is offered, which rules out isomorphic copies.
static inline int follow(int node, enum field field) {
    int target = read_up_to(node, field, nodes < size ? nodes + 1 : size);
    nodes = target > nodes ? target : nodes;
    return target;
}

static int seen[MAX_NODES + 1], seen_count;

static bool visit(int node) {
    for (int i = 0; i < seen_count; i++)
        if (seen[i] == node)
            return false;
    seen[seen_count++] = node;
    return true;
}

static bool is_tree(bool has_parents) {
    int root = follow(HEADER, LEFT);
    if (root && (!visit(root) || (has_parents && follow(root, PARENT))))
        return false;
    for (int next = 0; next < seen_count; next++)
        for (enum field side = LEFT; side <= RIGHT; side++) {
            int child = follow(seen[next], side);
            if (child && (!visit(child) || (has_parents && follow(child, PARENT) != seen[next])))
                return false;
        }
    return seen_count == size;
}

static bool keys_between(int n, int low, int high) {
    if (!n)
        return true;
    int key = number(n, KEY, size);
    return low < key && key < high && keys_between(follow(n, LEFT), low, key) &&
           keys_between(follow(n, RIGHT), key, high);
}

static int black_height(int n, bool under_red) {
    if (!n)
        return 0;
    bool is_red = number(n, EXTRA, 2) == RED;
    int left = under_red && is_red ? -1 : black_height(follow(n, LEFT), is_red);
    return left < 0 || left != black_height(follow(n, RIGHT), is_red) ? -1 : left + !is_red;
}

static bool binary_tree(void) {
    return is_tree(false);
}

static bool search_tree(void) {
    return is_tree(false) && keys_between(follow(HEADER, LEFT), INT_MIN, INT_MAX);
}

static bool red_black(void) {
    return is_tree(true) && black_height(follow(HEADER, LEFT), false) >= 0 &&
           keys_between(follow(HEADER, LEFT), INT_MIN, INT_MAX);
}

// Element i of an array is node i + 1.
static bool array_heap(void) {
    int length = number(HEADER, EXTRA, size + 1), count = number(HEADER, KEY, size + 1);
    if (count > length)
        return false;
    for (int i = 1; i <= count; i++)
        if (number(i, KEY, size + 1) > (i > 1 ? number(i / 2, KEY, size + 1) : size))
            return false;
    return true;
}

static bool union_find(void) {
    int count = number(HEADER, KEY, size + 1), roots = 0, lowest = 0;
    for (int i = 1; i <= count; i++) {
        int parent = number(i, PARENT, size) + 1;
        if (parent > count)
            return false;
        int rank = number(i, EXTRA, size);
        if (parent != i && rank >= number(parent, EXTRA, size))
            return false;
        roots += parent == i;
        lowest += rank == 0;
    }
    return roots <= lowest;
}

static int ring_length(int first, int parent) {
    int length = 0;
    for (int n = first; n && (n != first || !length); n = follow(n, RIGHT), length++) {
        if (!visit(n) || follow(n, PARENT) != parent || !follow(n, RIGHT) ||
            follow(follow(n, RIGHT), LEFT) != n)
            return -1;
        int children = ring_length(follow(n, CHILD), n);
        if (children < 0 || number(n, EXTRA, size) != children)
            return -1;
    }
    return length;
}

static bool fibonacci(void) {
    if (ring_length(follow(HEADER, LEFT), NONE) < 0)
        return false;
    int least = follow(HEADER, RIGHT);
    if (!seen_count || !least)
        return !seen_count && !least;
    if (least > seen_count || follow(least, PARENT))
        return false;
    for (int i = 0; i < seen_count; i++) {
        int key = number(seen[i], KEY, size), parent = follow(seen[i], PARENT);
        if (key < number(parent ? parent : least, KEY, size))
            return false;
    }
    return true;
}

static long search(bool (*accepts)(void)) {
    for (long found = 0;;) {
        nodes = seen_count = 0;
        found += accepts();
        while (depth > 0 && vector[trail[depth - 1].cell] == trail[depth - 1].last) {
            int cell = trail[--depth].cell;
            vector[cell] = 0;
            is_read[cell] = false;
        }
        if (depth == 0)
            return found;
        vector[trail[depth - 1].cell]++;
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        bool (*accepts)(void);
    } validators[] = {{"binary_tree", binary_tree}, {"search_tree", search_tree},
                      {"red_black", red_black},     {"array_heap", array_heap},
                      {"union_find", union_find},   {"fibonacci", fibonacci}};
    size = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; size > 0 && size <= MAX_NODES && i < sizeof validators / sizeof *validators;
         i++)
        if (strcmp(argv[1], validators[i].name) == 0)
            return printf("%ld\n", search(validators[i].accepts)) < 0;
    fprintf(stderr, "usage: reexecute STRUCTURE N, with N from 1 to %d\n", MAX_NODES);
    return 2;
}
