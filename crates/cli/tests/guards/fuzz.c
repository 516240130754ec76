// Scribbles on a valid store. The guard must survive, and must accept exactly what a slow validator
// accepts, which knows where the blocks are and keeps a mark for each byte.
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "guard.h"
#include "store.h"

enum { BLOCKS = 10, BYTES = 64 };

static char *blocks[BLOCKS];
static bool marks[BLOCKS][BYTES], strayed;

// A pointer out of the blocks may lead to other live memory, about which this knows nothing.
static bool claim(const void *start, size_t count, size_t size, size_t align) {
    if (!start || (uintptr_t)start % align)
        return false;
    for (int i = 0; i < BLOCKS; i++) {
        size_t at = (uintptr_t)start - (uintptr_t)blocks[i];
        if (at >= BYTES)
            continue;
        if (count > (BYTES - at) / size || memchr(marks[i] + at, 1, count * size))
            return false;
        return memset(marks[i] + at, 1, count * size);
    }
    strayed = true;
    return false;
}

static bool is_tree(const struct branch *b, const long *lo, const long *hi) {
    return !b || (claim(b, 1, sizeof *b, 8) && (!lo || *lo < b->key) && (!hi || b->key < *hi) &&
                  is_tree(b->left, lo, &b->key) && is_tree(b->right, &b->key, hi));
}

static bool is_store(const struct store *s) {
    size_t count = 0;
    claim(s, 1, sizeof *s, 8);
    for (const struct item *item = s->items; item; item = item->next, count++)
        if (!claim(item, 1, sizeof *item, 8))
            return false;
    if (count != s->count || !is_tree(s->index, NULL, NULL))
        return false;
    if (s->capacity && !claim(s->slots, s->capacity, sizeof(long), 8))
        return false;
    for (size_t i = 0; i < s->capacity; i++)
        if (s->slots[i] < 0)
            return false;
    for (const char *c = s->name; c; c = *c ? c + 1 : NULL)
        if (!claim(c, 1, 1, 1))
            return false;
    return true;
}

static struct store *build(void) {
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = calloc(1, BYTES);
    void **b = (void **)blocks;
    *(struct store *)b[0] = (struct store){b[1], 3, b[4], b[7], 4, strcpy(b[8], "name")};
    *(struct item *)b[1] = (struct item){b[2], 1};
    *(struct item *)b[2] = (struct item){b[3], 2};
    *(struct branch *)b[4] = (struct branch){b[5], b[6], 5};
    *(struct branch *)b[6] = (struct branch){NULL, NULL, 9};
    return b[0];
}

// Four bytes make one write: the block, the offset, how to make the value, and from what.
static void scribble(const uint8_t *write) {
    uintptr_t near = (uintptr_t)blocks[write[2] / 8 % BLOCKS];
    const uint64_t values[] = {0, write[3], near, near + write[3] % 12 * 8, near + write[3] - 32,
                               -(uint64_t)write[3], (uint64_t)write[3] << write[2] / 4,
                               near ^ (uint64_t)1 << write[3] % 64};
    size_t at = write[1] < 224 ? write[1] % 8 * 8 : write[1] % (BYTES - 8);
    memcpy(blocks[write[0] % BLOCKS] + at, &values[write[2] % 8], 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct store *s = build();
    for (size_t i = 0; i + 4 <= size; i += 4)
        scribble(data + i);
    memset(marks, 0, sizeof marks);
    strayed = false;
    bool expected = is_store(s), found = guard_store(s);
    assert(found == expected || strayed);
    guard_options_t little = {.scratch = malloc(size * 64 + 1), .scratch_size = size * 64};
    assert(!guard_store_with(s, &little, NULL) || expected || strayed);
    free(little.scratch);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    return 0;
}
