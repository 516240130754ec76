// The bounds of the call under test, and the blocks that nothing owns after it.
#pragma once
#include "blocks.h"

HW_PLAIN void hw_call_begins(void) {
    hw_tracker.inputs = hw_heap.count;
    hw_tracker.phase = HW_DURING;
}

HW_PLAIN void hw_call_ends(hw_walk *hw) {
    hw_tracker.phase = HW_AFTER;
    hw->called = 1;
    hw->epoch++;
    hw->shared = NULL;
}

HW_INLINE int hw_is_lost(const hw_block *block, const hw_walk *hw) {
    return block->epoch != hw->epoch && !block->freed && !block->exempt;
}

// Excuses the new blocks that this memory points to, and keeps them.
HW_PLAIN static void hw_excuse(const hw_walk *hw, const char *start, size_t size) {
    uintptr_t least = UINTPTR_MAX, most = 0;
    for (size_t i = hw_tracker.inputs; i < hw_heap.count; i++) {
        const hw_block *block = &hw_heap.blocks[i];
        if (hw_is_lost(block, hw)) {
            least = (uintptr_t)hw_min(least, (uintptr_t)block->start);
            most = (uintptr_t)hw_max(most, (uintptr_t)block->start + block->size);
        }
    }
    for (size_t at = -(uintptr_t)start % 8; least <= most && at + 8 <= size; at += 8) {
        uintptr_t word = *(const volatile uintptr_t *)(start + at);
        hw_block *block = least <= word && word <= most ? hw_block_at((void *)word) : NULL;
        if (block && block >= hw_heap.blocks + hw_tracker.inputs && hw_is_lost(block, hw)) {
            block->exempt = 1;
            block->base = NULL;
            hw_keep(block->start, block->size);
        }
    }
}

HW_PLAIN static int hw_excuse_module(hw_module *module, size_t size, void *hw) {
    int library = size >= sizeof *module && module->name[0];
    for (const char *name = module->name; library && *name; name++)
        library = !(name[0] == 's' && name[1] == 'a' && name[2] == 'n' && name[3] == '.');
    for (int i = 0; library && i < module->count; i++) {
        uint32_t type = module->segments[i].type; // 1 is loaded, and 7 is thread-local
        if (type == 1 && module->segments[i].flags & 2)
            hw_excuse(hw, (char *)(module->bias + module->segments[i].address),
                      module->segments[i].size);
        else if (type == 7 && module->tls)
            hw_excuse(hw, module->tls, module->segments[i].size);
    }
    return 0;
}

HW_INLINE int hw_any_lost(const hw_walk *hw) {
    for (size_t i = 0; i < hw_heap.count; i++)
        if (hw_is_lost(&hw_heap.blocks[i], hw))
            return 1;
    return 0;
}

// What a shared library allocated, and its globals still reach, is no leak.
HW_PLAIN void hw_check_leaks(const hw_walk *hw) {
    if (HW_LIKELY(!hw_any_lost(hw)) || hw_tracker.surveying)
        return;
    hw_each_module(hw_excuse_module, (void *)hw);
    hw_excuse(hw, hw_thread(), 1536); // the values of pthread keys
    for (size_t i = 0; i < hw_tracker.kept_count; i++)
        hw_excuse(hw, hw_tracker.kept[i].start, hw_tracker.kept[i].size);
    if (hw_any_lost(hw) && &hw_single_threaded && !hw_single_threaded)
        hw_fail(HW_NOT_MODELLED, "it starts a thread, whose memory cannot be told from a leak");
    if (hw_any_lost(hw))
        hw_fail(HW_LEAK, "a block is neither owned nor freed after the call");
}

HW_PLAIN static void hw_start_walk(hw_walk *hw) {
    enum { SCRATCH = 1 << 30, STACK = 6 << 20 };
    hw_heap.blocks = hw_reserve(HW_MAX_BLOCKS * sizeof(hw_block));
    hw->scratch = hw_reserve(SCRATCH);
    hw->scratch_end = hw->scratch + SCRATCH;
    hw->stack_limit = (uintptr_t)__builtin_frame_address(0) - STACK;
    hw->epoch = 1;
}
