// What a predicate that is code owns: every live block that its arguments lead to.
#pragma once
#include "footprint.h"

// A larger block that no contract need own is a whole segment of the program.
enum { HW_LARGEST_SCANNED = 1 << 16 };

typedef struct hw_lead {
    hw_block *block;
    struct hw_lead *next;
} hw_lead;

HW_PLAIN static hw_lead *hw_add_lead(hw_walk *hw, hw_lead *leads, uintptr_t word) {
    uintptr_t address = word & (((uintptr_t)1 << 48) - 1);
    hw_block *block = address >> 16 ? hw_block_at((void *)address) : NULL;
    if (!block || block->freed || block->reached == hw->epoch ||
        (block->exempt && block->size > HW_LARGEST_SCANNED))
        return leads;
    block->reached = block->epoch = hw->epoch;
    block->claim = (hw_claim){0, block->size * 8, NULL};
    hw->claims++;
    hw_lead *lead = hw_scratch(hw, sizeof *lead);
    *lead = (hw_lead){block, leads};
    return lead;
}

HW_PLAIN static void hw_reach(hw_walk *hw, const void *root) {
    for (hw_lead *leads = hw_add_lead(hw, NULL, (uintptr_t)root); leads;) {
        const hw_block *block = leads->block;
        leads = leads->next;
        for (size_t at = -(uintptr_t)block->start % 8; at + 8 <= block->size; at += 8)
            leads = hw_add_lead(hw, leads, *(const volatile uintptr_t *)(block->start + at));
    }
}
