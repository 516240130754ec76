// The state of a test's walk over a heap. Its first failure ends the process.
#pragma once
#include "base.h"

// Checking code looks at corrupt heaps on purpose, so the sanitizers leave it alone.
#define HW_PLAIN __attribute__((no_sanitize("address", "undefined"), unused))
#define HW_INLINE HW_PLAIN static inline

enum hw_failure {
    HW_CHECK = 1,
    HW_NULL,
    HW_DANGLING,
    HW_ALIASED,
    HW_UNOWNED,
    HW_CYCLE,
    HW_UNDEFINED,
    HW_LEAK,
    HW_CRASH,
    HW_TIMEOUT,
    HW_NOT_MODELLED
};

typedef struct hw_walk {
    char *scratch, *scratch_end;
    uintptr_t stack_limit;
    unsigned epoch; // claims from earlier epochs have lapsed
    int called;     // the call under test is over
    size_t claims;
    struct hw_calls *running, *shared;
} hw_walk;

__attribute__((noreturn, cold)) void hw_fail(enum hw_failure kind, const char *what);

// A guard goes on after these, with the 0 that they give.
#define hw_ok(hw) 1
#define hw_failed(hw, check, object) (hw_fail(HW_CHECK, check), 0)
#define hw_undefined(hw, what) ((void)(hw), hw_fail(HW_UNDEFINED, what), 0)
#define hw_cycle(hw, what) ((void)(hw), hw_fail(HW_CYCLE, what), 0)
#define hw_beyond(hw, what) ((void)(hw), hw_fail(HW_NOT_MODELLED, what), 0)

HW_INLINE void *hw_scratch(hw_walk *hw, size_t size) {
    char *start = hw->scratch;
    if (size >= (size_t)(hw->scratch_end - start))
        hw_fail(HW_NOT_MODELLED, "collections too large for the scratch memory");
    hw->scratch += (size + 15) & ~(size_t)15;
    return start;
}

HW_INLINE void hw_descend(const hw_walk *hw) {
    if ((uintptr_t)__builtin_frame_address(0) < hw->stack_limit)
        hw_fail(HW_NOT_MODELLED, "predicates nested too deeply for the stack");
}
