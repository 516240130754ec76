// The frames of running predicates, in segments of scratch memory that are used again.
#pragma once
#include "walk.h"

// Its frames follow it.
typedef struct hw_segment {
    _Alignas(16) struct hw_segment *below;
    struct hw_segment *above;
    uintptr_t top_below, limit;
} hw_segment;

HW_PLAIN static HW_COLD bool hw_climb(hw_walk *hw, size_t size) {
    hw_segment *next = hw->segment ? hw->segment->above : NULL;
    if (!next || next->limit - (uintptr_t)(next + 1) < size) {
        size_t room = 32 * size + (hw->segment ? 2048 : 0);
        if (!(next = hw_scratch(hw, sizeof *next + room)))
            return false;
        *next = (hw_segment){hw->segment, NULL, 0, (uintptr_t)(next + 1) + room};
        if (hw->segment)
            hw->segment->above = next;
    }
    next->top_below = hw->top;
    hw->segment = next;
    hw->top = (uintptr_t)(next + 1);
    hw->top_limit = next->limit;
    return true;
}

// Null if there is no room, and then the walk has failed.
HW_INLINE void *hw_push(hw_walk *hw, size_t size) {
    size = (size + 15) / 16 * 16;
    if (!HW_LIKELY(size <= hw->top_limit - hw->top) && !hw_climb(hw, size))
        return NULL;
    hw->top += size;
    return (void *)(hw->top - size);
}

// The frame can be read until the next push.
HW_INLINE void *hw_pop(hw_walk *hw, size_t size) {
    while (!HW_LIKELY(hw->top != (uintptr_t)(hw->segment + 1))) {
        hw->top = hw->segment->top_below;
        hw->segment = hw->segment->below;
        hw->top_limit = hw->segment->limit;
    }
    hw->top -= (size + 15) / 16 * 16;
    return (void *)hw->top;
}
