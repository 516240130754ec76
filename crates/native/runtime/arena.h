// The fast allocator: blocks cut from one region, with poisoned gaps, all dropped after each case.
#pragma once
#include "blocks.h"

enum { HW_ARENA_BYTES = 1 << 28, HW_LARGEST = 1 << 20, HW_GAP = 32 };

__attribute__((weak)) void __asan_poison_memory_region(const volatile void *, size_t);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *, size_t);

static struct {
    char *region;
    int enabled;
    int indexing;    // off where the program's own allocator cuts blocks up further
    size_t used;     // from hw_heap.arena, which moves up past blocks that libraries keep
    size_t poisoned; // from the region
} hw_arena;

static void hw_poison(const void *start, size_t size) {
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(start, (size + 7) & ~(size_t)7);
}

static void hw_unpoison(const void *start, size_t size) {
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(start, size);
}

static void hw_arena_open(int indexing) {
    hw_heap.arena = hw_arena.region = hw_reserve(HW_ARENA_BYTES);
    hw_heap.index = hw_reserve(HW_ARENA_BYTES / 16 * sizeof *hw_heap.index);
    hw_arena.indexing = indexing;
}

static void hw_arena_set_used(size_t used) {
    hw_arena.used = used;
    hw_heap.indexed = hw_arena.indexing ? used : 0;
}

// The block that this gives must be the next one tracked.
static void *hw_arena_take(size_t size, size_t align) {
    if (!hw_arena.enabled || hw_tracker.phase == HW_IDLE || size > HW_LARGEST || align > 4096)
        return NULL;
    size_t floor = hw_heap.arena - hw_arena.region, step = align > 16 ? align : 16;
    size_t start = (floor + hw_arena.used + HW_GAP + step - 1) / step * step;
    size_t end = start + (size + size / 4 + 15) / 16 * 16 + 16;
    if (end + HW_LARGEST > HW_ARENA_BYTES)
        return NULL;
    if (end + HW_GAP > hw_arena.poisoned) {
        hw_poison(hw_arena.region + hw_arena.poisoned, end + 65536 - hw_arena.poisoned);
        hw_arena.poisoned = end + 65536;
    }
    for (size_t at = hw_arena.used / 16; at < (end - floor) / 16; at++)
        hw_heap.index[at] = (uint32_t)hw_heap.count;
    hw_arena_set_used(end - floor);
    hw_unpoison(hw_arena.region + start, size);
    return hw_arena.region + start;
}

static hw_block *hw_arena_block(const void *start) {
    size_t offset = (uintptr_t)start - (uintptr_t)hw_heap.arena;
    hw_block *block = offset < hw_arena.used ? &hw_heap.blocks[hw_heap.index[offset / 16]] : NULL;
    return block && block->base == start ? block : NULL;
}

static int hw_arena_release(void *start, size_t size) {
    if (!hw_arena.region || (uintptr_t)start - (uintptr_t)hw_arena.region >= HW_ARENA_BYTES)
        return 0;
    hw_poison(start, size);
    return 1;
}

// Drops the blocks from number `first` on, which start `used` bytes into the arena. If a library
// has kept one of them, the arena moves past them all and this returns false.
static int hw_drop_blocks(size_t first, size_t used) {
    int pinned = 0;
    for (size_t i = first; i < hw_heap.count; i++) {
        const hw_block *block = &hw_heap.blocks[i];
        if (block->base && !(block->freed && hw_asan_free))
            hw_give_back(block->base, block->size + (block->start - (char *)block->base));
        else if (!block->base && block->exempt && !block->freed)
            pinned |= (uintptr_t)block->start - (uintptr_t)hw_heap.arena < hw_arena.used &&
                      hw_kept_at(block->start);
    }
    hw_heap.count = first;
    hw_tracker.live_bytes = 0;
    if (pinned)
        hw_heap.arena += hw_arena.used;
    hw_arena_set_used(pinned ? 0 : used);
    return !pinned;
}
