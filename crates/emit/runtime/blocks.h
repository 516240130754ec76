// Stands in for malloc and its kin, to know which blocks are live.
#pragma once
#include "footprint.h"
#include "system.h"

enum { HW_MAX_BLOCKS = 1 << 21, HW_MAX_KEPT = 1 << 16, HW_JUNK = 0xbe, HW_MAX_JUNK = 1 << 16 };
enum { HW_IDLE, HW_BEFORE, HW_DURING, HW_AFTER };

struct hw_heap hw_heap;

static struct {
    int phase;
    int nested;    // inside the program's own allocator
    int failing;   // allocations may be made to fail
    int surveying; // only the call's result matters, so nothing is a leak
    size_t inputs; // blocks that were there before the call
    size_t live_bytes;
    // Blocks that outlive a call: made at start-up, or kept by a library.
    struct hw_kept {
        char *start;
        size_t size;
    } kept[HW_MAX_KEPT];
    size_t kept_count;
} hw_tracker;

#ifdef HW_HARNESS
static void *hw_arena_take(size_t size, size_t align);
static hw_block *hw_arena_block(const void *start);
static int hw_arena_release(void *start, size_t size);
#endif

HW_PLAIN static hw_block *hw_track(void *start, size_t size, int exempt) {
    if (hw_heap.count == HW_MAX_BLOCKS || hw_tracker.live_bytes >> 32)
        hw_fail(HW_TIMEOUT, "the call allocates without end");
    hw_block *block = &hw_heap.blocks[hw_heap.count++];
    *block = (hw_block){start, size, 0, 0, (char)exempt, {0, 0, NULL}, exempt ? NULL : start};
    return block;
}

HW_PLAIN static void hw_keep(void *start, size_t size) {
    if (start && hw_tracker.kept_count < HW_MAX_KEPT)
        hw_tracker.kept[hw_tracker.kept_count++] = (struct hw_kept){start, size};
}

HW_PLAIN static struct hw_kept *hw_kept_at(const void *address) {
    for (size_t i = hw_tracker.kept_count; i-- > 0;)
        if ((uintptr_t)address - (uintptr_t)hw_tracker.kept[i].start < hw_tracker.kept[i].size ||
            address == hw_tracker.kept[i].start)
            return &hw_tracker.kept[i];
    return NULL;
}

HW_PLAIN static hw_block *hw_block_from(const void *base) {
#ifdef HW_HARNESS
    hw_block *block = hw_arena_block(base);
    if (block)
        return block;
#endif
    for (size_t i = hw_heap.count; i-- > 0;)
        if (hw_heap.blocks[i].base == base)
            return &hw_heap.blocks[i];
    return NULL;
}

// Whether this is the allocation that is made to fail.
HW_PLAIN static int hw_refuse(void) {
    if (!hw_tracker.failing || hw_tracker.phase != HW_DURING || hw_tracker.nested ||
        hw_heap.alloc_failed || !hw_choose(-1, 2))
        return 0;
    *hw_errno() = 12; // ENOMEM
    return hw_heap.alloc_failed = 1;
}

HW_PLAIN static void *hw_take(size_t size, size_t align) {
    if (hw_refuse())
        return NULL;
    void *start = NULL;
#ifdef HW_HARNESS
    start = hw_arena_take(size, align);
#endif
    if (!start && hw_asan_malloc)
        start = align > 16 ? hw_asan_memalign(align, size) : hw_asan_malloc(size);
    else if (!start)
        start = hw_libc_memalign(align, size);
    if (!start || hw_tracker.phase == HW_IDLE) {
        hw_keep(start, size);
        return start;
    }
    hw_fill(start, HW_JUNK, size < HW_MAX_JUNK ? size : HW_MAX_JUNK);
    hw_track(start, size, hw_tracker.nested || hw_heap.validating)->base = start;
    hw_tracker.live_bytes += size;
    return start;
}

HW_PLAIN static void hw_give_back(void *start, size_t size) {
#ifdef HW_HARNESS
    if (hw_arena_release(start, size))
        return;
#endif
    (void)size;
    (hw_asan_free ? hw_asan_free : hw_libc_free)(start);
}

void *hw_malloc(size_t size) __asm__("malloc");
void *hw_calloc(size_t count, size_t size) __asm__("calloc");
void *hw_realloc(void *old, size_t size) __asm__("realloc");
void *hw_reallocarray(void *old, size_t count, size_t size) __asm__("reallocarray");
void *hw_memalign(size_t align, size_t size) __asm__("memalign");
void *hw_aligned_alloc(size_t align, size_t size) __asm__("aligned_alloc");
int hw_posix_memalign(void **result, size_t align, size_t size) __asm__("posix_memalign");
size_t hw_usable_size(void *start) __asm__("malloc_usable_size");
void hw_free(void *start) __asm__("free");
// A program may well have its own of these two.
__attribute__((weak)) char *hw_strndup(const char *text, size_t limit) __asm__("strndup");
__attribute__((weak)) char *hw_strdup(const char *text) __asm__("strdup");

HW_PLAIN void hw_free(void *start) {
    hw_block *block = start ? hw_block_from(start) : NULL;
    struct hw_kept *kept = start && !block ? hw_kept_at(start) : NULL;
    if (block && !block->freed) {
        block->freed = 1;
        // An input that was restored for this case, rather than allocated, was never added.
        hw_tracker.live_bytes -=
            block->size < hw_tracker.live_bytes ? block->size : hw_tracker.live_bytes;
        hw_fill(block->start, HW_JUNK, block->size < HW_MAX_JUNK ? block->size : HW_MAX_JUNK);
        // Without a sanitizer's quarantine, the address could come back as another block.
        if (hw_asan_free)
            hw_give_back(start, block->size);
    } else if (kept && kept->start == start) {
        size_t size = kept->size;
        *kept = hw_tracker.kept[--hw_tracker.kept_count];
        hw_give_back(start, size);
    } else if (start && (hw_asan_free || hw_tracker.phase == HW_IDLE)) {
        (hw_asan_free ? hw_asan_free : hw_libc_free)(start);
    } else if (start) {
        hw_fail(HW_CRASH, block ? "a block is freed twice" : "free of memory that is no block");
    }
}

HW_PLAIN size_t hw_usable_size(void *start) {
    const hw_block *block = start ? hw_block_from(start) : NULL;
    const struct hw_kept *kept = start && !block ? hw_kept_at(start) : NULL;
    return block ? block->size + (block->start - (char *)start) : kept ? kept->size : 0;
}

HW_PLAIN void *hw_realloc(void *old, size_t size) {
    const hw_block *block = old ? hw_block_from(old) : NULL;
    if (old && !block && !hw_kept_at(old))
        return (hw_asan_realloc ? hw_asan_realloc : hw_libc_realloc)(old, size);
    void *start = (old && size == 0) || (block && block->freed) ? NULL : hw_take(size, 16);
    if (start && old)
        hw_move(start, old, size < hw_usable_size(old) ? size : hw_usable_size(old));
    if (start || size == 0 || (block && block->freed))
        hw_free(old);
    return start;
}

HW_PLAIN void *hw_reallocarray(void *old, size_t count, size_t size) {
    return size && count > SIZE_MAX / size ? NULL : hw_realloc(old, count * size);
}

HW_PLAIN void *hw_calloc(size_t count, size_t size) {
    void *start = hw_reallocarray(NULL, count, size);
    if (start)
        hw_fill(start, 0, count * size);
    return start;
}

HW_PLAIN void *hw_malloc(size_t size) { return hw_take(size, 16); }
HW_PLAIN void *hw_memalign(size_t align, size_t size) { return hw_take(size, align); }
HW_PLAIN void *hw_aligned_alloc(size_t align, size_t size) { return hw_take(size, align); }

HW_PLAIN int hw_posix_memalign(void **result, size_t align, size_t size) {
    void *start = hw_take(size, align);
    if (start)
        *result = start;
    return start ? 0 : 12;
}

// Left to the sanitizers, so that they see a bad string.
char *hw_strndup(const char *text, size_t limit) {
    size_t hw_strnlen(const char *, size_t) __asm__("strnlen");
    size_t length = hw_strnlen(text, limit);
    char *copy = hw_take(length + 1, 16);
    if (copy) {
        hw_move(copy, text, length);
        copy[length] = 0;
    }
    return copy;
}

char *hw_strdup(const char *text) { return hw_strndup(text, SIZE_MAX / 2); }

// Registers the segment of a loaded module that holds an address: a static, or a literal.
HW_PLAIN static int hw_track_segment(hw_module *module, size_t size, void *address) {
    for (int i = 0; size && i < module->count; i++) {
        uintptr_t start = module->bias + module->segments[i].address;
        if (module->segments[i].type == 1 && (uintptr_t)address - start < module->segments[i].size)
            return hw_track((void *)start, module->segments[i].size, 1) != NULL;
    }
    return 0;
}

HW_PLAIN hw_block *hw_search(const void *address) {
    hw_block *found = NULL;
    for (size_t i = hw_heap.count; i-- > 0;) {
        hw_block *block = &hw_heap.blocks[i];
        // The smallest wins: an object from a pool, rather than the pool.
        if ((uintptr_t)address - (uintptr_t)block->start < block->size &&
            (!found || block->size < found->size))
            found = block;
        if (found && !found->exempt)
            break;
    }
    const struct hw_kept *kept = found ? NULL : hw_kept_at(address);
    if (kept && kept->size)
        return hw_track(kept->start, kept->size, 1);
    if (!found && hw_each_module(hw_track_segment, (void *)address))
        return &hw_heap.blocks[hw_heap.count - 1];
    return found;
}
