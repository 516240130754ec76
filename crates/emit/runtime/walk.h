// The state of one walk over a heap, its scratch memory, and integers that never wrap.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Checking code looks at corrupt heaps on purpose, so the sanitizers leave it alone.
#define HW_PLAIN __attribute__((no_sanitize("address", "undefined"), unused))
#define HW_INLINE HW_PLAIN static inline
#define HW_LIKELY(condition) __builtin_expect(!!(condition), 1)

__extension__ typedef __int128 hw_int;
#define HW_INF ((((hw_int)1 << 126) - 1) * 2 + 1)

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
    struct hw_call *running, *shared;
} hw_walk;

__attribute__((noreturn, cold)) void hw_fail(enum hw_failure kind, const char *what);

HW_INLINE void hw_check(int holds, const char *name) {
    if (!holds)
        hw_fail(HW_CHECK, name);
}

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

HW_INLINE int hw_is_small(hw_int a) { return a == (int64_t)a; }

HW_INLINE int hw_is_infinite(hw_int a) { return a == HW_INF || a == -HW_INF; }

HW_INLINE hw_int hw_bounded(int overflowed, hw_int a) {
    if (overflowed || a <= -HW_INF || a == HW_INF)
        hw_fail(HW_NOT_MODELLED, "an integer of more than 127 bits");
    return a;
}

HW_PLAIN static hw_int hw_add_large(hw_int a, hw_int b) {
    if (hw_is_infinite(a) && a == -b)
        hw_fail(HW_UNDEFINED, "inf - inf");
    if (hw_is_infinite(a) || hw_is_infinite(b))
        return hw_is_infinite(a) ? a : b;
    hw_int sum = 0;
    int overflowed = __builtin_add_overflow(a, b, &sum);
    return hw_bounded(overflowed, sum);
}

HW_INLINE hw_int hw_add(hw_int a, hw_int b) {
    return HW_LIKELY(hw_is_small(a) && hw_is_small(b)) ? a + b : hw_add_large(a, b);
}

HW_INLINE hw_int hw_sub(hw_int a, hw_int b) { return hw_add(a, -b); }

HW_INLINE hw_int hw_finite(hw_int a) {
    if (hw_is_infinite(a))
        hw_fail(HW_UNDEFINED, "arithmetic on inf");
    return a;
}

HW_INLINE hw_int hw_abs(hw_int a) { return a < 0 ? -a : a; }

HW_INLINE hw_int hw_mul(hw_int a, hw_int b) {
    if (HW_LIKELY(hw_is_small(a) && hw_is_small(b)))
        return a * b;
    hw_int size = hw_abs(hw_finite(b));
    hw_bounded(hw_abs(hw_finite(a)) > (size ? HW_INF / size : HW_INF), 0);
    return hw_bounded(0, a * b);
}

HW_INLINE hw_int hw_divisor(hw_int b) {
    if (b == 0)
        hw_fail(HW_UNDEFINED, "a division by zero");
    return hw_finite(b);
}

HW_INLINE int hw_distance(hw_int b) {
    if (hw_finite(b) < 0)
        hw_fail(HW_UNDEFINED, "a negative shift");
    return b < 127 ? (int)b : 127;
}

HW_INLINE hw_int hw_shl(hw_int a, hw_int b) {
    int distance = hw_distance(b);
    hw_bounded(hw_finite(a) != 0 && distance == 127, 0);
    return a == 0 ? 0 : hw_mul(a, (hw_int)1 << distance);
}

HW_INLINE hw_int hw_shr(hw_int a, hw_int b) { return hw_finite(a) >> hw_distance(b); }
HW_INLINE hw_int hw_div(hw_int a, hw_int b) { return hw_finite(a) / hw_divisor(b); }
HW_INLINE hw_int hw_rem(hw_int a, hw_int b) { return hw_finite(a) % hw_divisor(b); }
HW_INLINE hw_int hw_and(hw_int a, hw_int b) { return hw_bounded(0, hw_finite(a) & hw_finite(b)); }
HW_INLINE hw_int hw_or(hw_int a, hw_int b) { return hw_bounded(0, hw_finite(a) | hw_finite(b)); }
HW_INLINE hw_int hw_xor(hw_int a, hw_int b) { return hw_bounded(0, hw_finite(a) ^ hw_finite(b)); }
HW_INLINE hw_int hw_min(hw_int a, hw_int b) { return a < b ? a : b; }
HW_INLINE hw_int hw_max(hw_int a, hw_int b) { return a < b ? b : a; }

HW_INLINE int hw_between(hw_int a, hw_int first, hw_int last) { return first <= a && a <= last; }

HW_INLINE hw_int hw_whole(double a) {
    if (__builtin_isinf(a))
        return a < 0 ? -HW_INF : HW_INF;
    if (!(-0x1p127 < a && a < 0x1p127) || (double)(hw_int)a != a)
        hw_fail(HW_NOT_MODELLED, "a float that is not a whole number");
    return (hw_int)a;
}

HW_INLINE double hw_float(hw_int a) {
    return hw_is_infinite(a) ? (double)a * __builtin_inf() : (double)a;
}

// An index into an array of this length.
HW_INLINE ptrdiff_t hw_index(hw_int index, hw_int length) {
    if (index < 0 || index >= length)
        hw_fail(HW_UNDEFINED, "an index out of range");
    return (ptrdiff_t)index;
}

// An index from a pointer, kept within what can be scaled without wrapping round to a real object.
HW_INLINE ptrdiff_t hw_step(hw_int index) {
    return (ptrdiff_t)hw_max(hw_min(index, (hw_int)1 << 39), -((hw_int)1 << 39));
}

HW_INLINE void *hw_container(const void *member, size_t offset) {
    return member ? (void *)((uintptr_t)member - offset) : NULL;
}
