// What a walk owns: bits of the blocks that the allocator has handed out.
#pragma once
#include "places.h"

typedef struct hw_claim {
    uint64_t from, to; // bits of a block
    struct hw_claim *next;
} hw_claim;

typedef struct hw_block {
    char *start;
    size_t size;
    unsigned epoch; // when the claim was made
    char freed;
    char exempt; // not the contract's to own, and so never a leak
    hw_claim claim;
    void *base;       // what to give free
    unsigned reached; // when a predicate that is code last came to it
} hw_block;

struct hw_heap {
    hw_block *blocks;
    size_t count;
#ifdef HW_HARNESS
    char *arena;
    size_t indexed;  // bytes of the arena that the index covers
    uint32_t *index; // the block of each 16 bytes
#endif
    int alloc_failed;
    const char *validating; // the check that fails if the code crashes or hangs now
};

extern struct hw_heap hw_heap;

hw_block *hw_search(const void *address);
void hw_call_begins(void);
void hw_call_ends(hw_walk *hw);
void hw_check_leaks(const hw_walk *hw);
int hw_choose(int function, int count);
void hw_redirect(void *function, void *replacement);
void hw_use_allocator(void *allocate, void *release, int redirect);

HW_INLINE hw_block *hw_block_at(const void *address) {
#ifdef HW_HARNESS
    size_t offset = (uintptr_t)address - (uintptr_t)hw_heap.arena;
    if (HW_LIKELY(offset < hw_heap.indexed)) {
        hw_block *block = &hw_heap.blocks[hw_heap.index[offset / 16]];
        return (uintptr_t)address - (uintptr_t)block->start < block->size ? block : NULL;
    }
#endif
    return hw_search(address);
}

HW_PLAIN static HW_COLD void hw_claim_more(hw_walk *hw, hw_block *block, uint64_t from, uint64_t to,
                                           const char *what) {
    hw_claim *neighbour = NULL;
    for (hw_claim *claim = &block->claim; claim; claim = claim->next) {
        if (claim->from < to && from < claim->to)
            hw_fail(HW_ALIASED, what);
        if (claim->to == from)
            neighbour = claim;
    }
    if (neighbour) {
        neighbour->to = to;
        return;
    }
    hw_claim *added = hw_scratch(hw, sizeof *added);
    *added = (hw_claim){from, to, block->claim.next};
    block->claim.next = added;
}

// Claims `width` bits, `bit` bits into what is at `address`, which was reached from `base`.
HW_INLINE HW_HOT int hw_own(hw_walk *hw, const void *base, size_t align, const void *address,
                            unsigned bit, uint64_t width, const char *what) {
    if (!base)
        hw_fail(HW_NULL, what);
    hw_block *block = hw_block_at(address);
    if (!block || block->freed || (uintptr_t)base % align)
        hw_fail(HW_DANGLING, what);
    uint64_t from = ((uintptr_t)address - (uintptr_t)block->start) * 8 + bit;
    if (width > block->size * 8 - from)
        hw_fail(HW_DANGLING, what);
    hw->claims++;
    if (block->epoch == hw->epoch) {
        hw_claim_more(hw, block, from, from + width, what);
    } else {
        block->epoch = hw->epoch;
        block->claim = (hw_claim){from, from + width, NULL};
    }
    return 1;
}

HW_INLINE int hw_owns(const hw_walk *hw, const void *address, unsigned bit, uint64_t width) {
    const hw_block *block = hw_block_at(address);
    if (!block || block->epoch != hw->epoch)
        return 0;
    uint64_t from = ((uintptr_t)address - (uintptr_t)block->start) * 8 + bit, to = from + width;
    for (const hw_claim *claim = &block->claim; claim;) {
        if (from < claim->from || from >= claim->to) {
            claim = claim->next;
        } else if (to <= claim->to) {
            return 1;
        } else {
            from = claim->to;
            claim = &block->claim;
        }
    }
    return 0;
}

HW_INLINE uint64_t hw_load(const hw_walk *hw, const void *address, unsigned bit, unsigned width) {
    if (!hw_owns(hw, address, bit, width))
        hw_fail(HW_UNOWNED, "a read of memory that is not owned");
    return hw_bits(address, bit, width);
}

// How many bytes from `address` on can be looked at.
HW_INLINE size_t hw_room(const hw_walk *hw, const void *address) {
    const hw_block *block = hw_block_at(address);
    (void)hw;
    return block && !block->freed ? block->size - ((const char *)address - block->start) : 0;
}
