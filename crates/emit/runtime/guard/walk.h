// The state of one guard's walk, and its scratch memory. Nothing outlives the walk.
#pragma once
#include "base.h"

#if __STDC_HOSTED__ && !defined GUARD_FREESTANDING
#include <stdlib.h>
#define HW_HOSTED
#endif

// What fails, and where it stands in the shape file.
#define HW_AT(what, where) what "\0" where

// Which parts of one page are owned.
typedef struct {
    uintptr_t number;
    uint64_t *owned; // null in an empty slot
} hw_page;

typedef struct hw_chunk {
    struct hw_chunk *earlier;
    size_t size;
} hw_chunk;

typedef struct hw_walk {
    guard_options_t options;
    guard_failure_t failure;
    const char *where;

    uintptr_t scratch, scratch_end;
    hw_chunk *chunks;
    size_t allocated;

    hw_page *pages; // a hash table, never more than half full
    size_t page_mask, page_count;
    unsigned page_shift;
    hw_page no_pages[2];       // the table, until there is a page
    uintptr_t span, span_size; // the latest long claim, for quick reads of an array
    size_t claims;

    uintptr_t top, top_limit; // of the stack of calls
    struct hw_segment *segment;
    struct hw_calls *running, *shared;
} hw_walk;

HW_INLINE bool hw_ok(const hw_walk *hw) { return hw->failure.kind == GUARD_OK; }

// Keeps the first failure. An expression that fails gives 0, so the walk may go a little further.
HW_PLAIN static HW_COLD bool hw_stop(hw_walk *hw, guard_kind_t kind, const char *what,
                                     const char *where, const void *address) {
    if (hw_ok(hw)) {
        hw->failure.kind = kind;
        hw->failure.what = what;
        hw->failure.where = where;
        hw->failure.address = address;
    }
    return false;
}

HW_PLAIN static HW_COLD bool hw_reject(hw_walk *hw, guard_kind_t kind, const char *at,
                                       const void *address) {
    const volatile char *end = at; // volatile, or the loop would become a call of strlen
    while (*end)
        end++;
    return hw_stop(hw, kind, at, at + (end - at) + 1, address);
}

HW_INLINE bool hw_failed(hw_walk *hw, const char *at, const void *object) {
    hw_reject(hw, GUARD_CHECK, at, object);
    return false;
}

HW_INLINE bool hw_undefined(hw_walk *hw, const char *what) {
    return hw_stop(hw, GUARD_UNDEFINED, what, hw->where, NULL);
}

HW_INLINE bool hw_cycle(hw_walk *hw, const char *what) {
    return hw_stop(hw, GUARD_CYCLE, what, hw->where, NULL);
}

HW_INLINE bool hw_beyond(hw_walk *hw, const char *what) {
    return hw_stop(hw, GUARD_LIMIT, what, "", NULL);
}

HW_INLINE void hw_use_scratch(hw_walk *hw, void *start, size_t size) {
    size_t skipped = -(uintptr_t)start % 16;
    hw->scratch = (uintptr_t)start + skipped;
    hw->scratch_end = hw->scratch + (size > skipped ? size - skipped : 0);
}

HW_PLAIN static HW_COLD bool hw_more_scratch(hw_walk *hw, size_t wanted) {
    size_t limit = hw->options.scratch_limit ? hw->options.scratch_limit : (size_t)4 << 30;
    size_t room = limit - hw->allocated, least = wanted + sizeof(hw_chunk) + 16;
    size_t size = least + 8192 + hw->allocated / 4;
    size = size < room ? size : room;
    hw_chunk *chunk = NULL;
    if (hw->options.allocate && size >= least && hw_ok(hw))
        chunk = hw->options.allocate(hw->options.context, size);
    if (!chunk)
        return hw_stop(hw, GUARD_NO_SCRATCH, "out of scratch memory", "", NULL);
    *chunk = (hw_chunk){hw->chunks, size};
    hw->chunks = chunk;
    hw->allocated += size;
    hw_use_scratch(hw, chunk + 1, size - sizeof *chunk);
    return true;
}

// Null if there is no more, and then the walk has failed.
HW_INLINE void *hw_scratch(hw_walk *hw, size_t size) {
    size = (size + 15) / 16 * 16;
    if (size > hw->scratch_end - hw->scratch && !hw_more_scratch(hw, size))
        return NULL;
    hw->scratch += size;
    return (void *)(hw->scratch - size);
}

#ifdef HW_HOSTED
static void *hw_malloc(void *context, size_t size) {
    (void)context;
    return malloc(size);
}

static void hw_free(void *context, void *block, size_t size) {
    (void)context;
    (void)size;
    free(block);
}
#endif

// Owns nothing, and knows nothing of what may be read.
HW_INLINE void hw_forget(hw_walk *hw) {
    hw->pages = hw->no_pages;
    hw->page_mask = 1;
    hw->page_shift = 63;
    hw->page_count = hw->span_size = 0;
    hw->shared = NULL;
}

HW_PLAIN static hw_walk *hw_begin(hw_walk *hw, const guard_options_t *options, const char *op) {
    *hw = (hw_walk){.failure = {GUARD_OK, "", "", NULL, op, false}, .where = ""};
    if (options)
        hw->options = *options;
#ifdef HW_HOSTED
    if (!hw->options.scratch && !hw->options.allocate) {
        hw->options.allocate = hw_malloc;
        hw->options.release = hw_free;
    }
#endif
    if (hw->options.scratch)
        hw_use_scratch(hw, hw->options.scratch, hw->options.scratch_size);
    hw_forget(hw);
    return hw;
}

HW_PLAIN static bool hw_end(hw_walk *hw, guard_failure_t *failure) {
    while (hw->chunks && hw->options.release) {
        hw_chunk *chunk = hw->chunks;
        hw->chunks = chunk->earlier;
        hw->options.release(hw->options.context, chunk, chunk->size);
    }
    if (failure)
        *failure = hw->failure;
    if (!hw_ok(hw) && hw->options.on_failure)
        hw->options.on_failure(hw->options.context, &hw->failure);
    return hw_ok(hw);
}
