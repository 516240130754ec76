// What the hand-written validators share: a set of visited addresses, and a race with a guard.
//
//     ./program NODES ordered|shuffled
//
// prints, for the validator and then the guard, nanoseconds a node and bytes of scratch memory.
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "guard.h"

// Open addressing, at most half full. It grows, since a count in the input is not to be trusted.
struct visited {
    const void **slots;
    size_t count;
    int bits;
};

static size_t visited_bytes;

static void *must(void *memory) {
    if (memory == NULL)
        abort();
    return memory;
}

static struct visited visited_new(int bits) {
    return (struct visited){must(calloc((size_t)1 << bits, sizeof(void *))), 0, bits};
}

static const void **visited_slot(const struct visited *set, const void *address) {
    size_t at = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - set->bits);
    while (set->slots[at] != NULL && set->slots[at] != address)
        at = (at + 1) & (((size_t)1 << set->bits) - 1);
    return &set->slots[at];
}

static void visited_grow(struct visited *set) {
    struct visited larger = visited_new(set->bits + 2);
    for (size_t i = 0; i < (size_t)1 << set->bits; i++)
        if (set->slots[i] != NULL)
            *visited_slot(&larger, set->slots[i]) = set->slots[i];
    larger.count = set->count;
    free(set->slots);
    *set = larger;
}

// False if it was there already.
static inline bool visit(struct visited *set, const void *address) {
    const void **slot = visited_slot(set, address);
    if (*slot != NULL)
        return false;
    *slot = address;
    if (++set->count > (size_t)1 << (set->bits - 1))
        visited_grow(set);
    return true;
}

static void visited_free(struct visited *set) {
    visited_bytes = sizeof(void *) << set->bits;
    free(set->slots);
}

// Each baseline defines these three. `build` links the nodes in the order given.
static void *build(struct node **nodes, size_t count);
static bool validate(const void *root);
static bool guard(const void *root, const guard_options_t *options);

static struct node **allocate_nodes(size_t count, bool shuffled) {
    struct node **nodes = must(calloc(count, sizeof *nodes));
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        size_t other = shuffled ? (state >> 32) % (i + 1) : i;
        nodes[i] = nodes[other];
        nodes[other] = must(calloc(1, sizeof(struct node)));
    }
    return nodes;
}

static bool guard_by_default(const void *root) {
    return guard(root, NULL);
}

static double seconds(bool (*volatile check)(const void *), const void *root, size_t times) {
    clock_t start = clock();
    for (size_t i = 0; i < times; i++)
        if (!check(root))
            abort();
    return (double)(clock() - start) / CLOCKS_PER_SEC / (double)times;
}

static void *counted(void *total, size_t size) {
    *(size_t *)total += size;
    return malloc(size);
}

int main(int argc, char **argv) {
    size_t count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0, scratch = 0;
    if (count == 0)
        return 2;
    void *root = build(allocate_nodes(count, strcmp(argv[2], "shuffled") == 0), count);
    double by_hand = 1e9, guarded = 1e9;
    for (int round = 0; round < (count > 1000000 ? 2 : 7); round++) {
        double one = seconds(validate, root, 1 + 1000000 / count);
        double other = seconds(guard_by_default, root, 1 + 1000000 / count);
        by_hand = one < by_hand ? one : by_hand;
        guarded = other < guarded ? other : guarded;
    }
    if (!guard(root, &(guard_options_t){.allocate = counted, .context = &scratch}))
        abort();
    double scale = 1e9 / (double)count;
    printf("%f %zu %f %zu\n", by_hand * scale, visited_bytes, guarded * scale, scratch);
    return 0;
}
