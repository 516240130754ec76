// Calls that must be compared with earlier ones: shared predicates, and recursion that may own
// nothing between one call and the next.
#pragma once
#include "lists.h"

typedef struct hw_call {
    struct hw_call *earlier;
    int predicate, done;
    size_t claims;
    hw_int arguments, result;
} hw_call;

// Gives the finished call with these arguments, or else a new one.
HW_PLAIN static hw_call *hw_enter(hw_walk *hw, int predicate, int shared, hw_int arguments,
                                  hw_order *order) {
    hw_call **latest = shared ? &hw->shared : &hw->running;
    for (hw_call *call = *latest; call && (shared || call->claims == hw->claims);
         call = call->earlier) {
        if (call->predicate != predicate || hw_compare(hw, call->arguments, arguments, order))
            continue;
        if (!call->done)
            hw_fail(HW_CYCLE, "a predicate calls itself with the same arguments");
        return call;
    }
    hw_call *call = hw_scratch(hw, sizeof *call);
    *call = (hw_call){*latest, predicate, 0, hw->claims, arguments, 0};
    return *latest = call;
}

HW_INLINE void hw_leave(hw_walk *hw, hw_call *call, hw_int result) {
    call->done = 1;
    call->result = result;
    if (hw->running == call)
        hw->running = call->earlier;
}
