// Extents in jemalloc's pairing heap, oldest first.
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// All that ph.h needs from the rest of jemalloc.
#define JEMALLOC_ALWAYS_INLINE static inline
#define ffs_zu(bits) ((unsigned)__builtin_ctzl(bits))
#include "upstream/jemalloc/include/jemalloc/internal/ph.h"

typedef struct extent extent;
ph_structs(heap, extent);

struct extent {
    int age;
    heap_link_t hook;
};

static int by_age(const extent *a, const extent *b) {
    return (a->age > b->age) - (a->age < b->age);
}

ph_gen(, heap, extent, hook, by_age)
