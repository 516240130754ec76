// Arithmetic that never wraps. Where there is no result, the walk fails and the result is 0.
#pragma once
#include "walk.h"

HW_INLINE hw_int hw_min(hw_int a, hw_int b) { return a < b ? a : b; }

HW_INLINE hw_int hw_max(hw_int a, hw_int b) { return a < b ? b : a; }

// An int64_t that may have to hold inf holds this in its place.
#define HW_INF64 INT64_MAX

HW_INLINE hw_int hw_widen(int64_t a) {
    return a == HW_INF64 ? HW_INF : a == -HW_INF64 ? -HW_INF : a;
}

HW_INLINE int64_t hw_narrow(hw_int a) { return (int64_t)hw_max(hw_min(a, HW_INF64), -HW_INF64); }

// A count, or a sum of small numbers, is kept so small that two can be added in an int64_t.
HW_INLINE int64_t hw_tally(hw_walk *hw, int64_t a) {
    const int64_t limit = INT64_C(1) << 61;
    return HW_LIKELY(-limit < a && a < limit) ? a : hw_beyond(hw, "a count of more than 61 bits");
}

HW_INLINE int hw_is_small(hw_int a) { return -INT64_MAX <= a && a <= INT64_MAX; }

HW_INLINE int hw_is_infinite(hw_int a) { return a == HW_INF || a == -HW_INF; }

HW_INLINE int hw_too_large(hw_walk *hw) {
    return hw_beyond(hw, "an integer of more than 127 bits");
}

HW_INLINE hw_int hw_bounded(hw_walk *hw, hw_int a) {
    return -HW_INF < a && a < HW_INF ? a : hw_too_large(hw);
}

HW_INLINE hw_int hw_finite(hw_walk *hw, hw_int a) {
    return hw_is_infinite(a) ? hw_undefined(hw, "arithmetic on inf") : a;
}

HW_INLINE hw_int hw_abs(hw_int a) { return a < 0 ? -a : a; }

HW_PLAIN static hw_int hw_add_large(hw_walk *hw, hw_int a, hw_int b) {
    if (hw_is_infinite(a) && a == -b)
        return hw_undefined(hw, "inf - inf");
    if (hw_is_infinite(a) || hw_is_infinite(b))
        return hw_is_infinite(a) ? a : b;
    return (b < 0 ? a > -HW_INF - b : a < HW_INF - b) ? a + b : hw_too_large(hw);
}

HW_INLINE hw_int hw_add(hw_walk *hw, hw_int a, hw_int b) {
    return HW_LIKELY(hw_is_small(a) && hw_is_small(b)) ? a + b : hw_add_large(hw, a, b);
}

HW_INLINE hw_int hw_sub(hw_walk *hw, hw_int a, hw_int b) { return hw_add(hw, a, -b); }

HW_INLINE hw_int hw_mul(hw_walk *hw, hw_int a, hw_int b) {
    if (HW_LIKELY(hw_is_small(a) && hw_is_small(b)))
        return a * b;
    a = hw_finite(hw, a);
    b = hw_finite(hw, b);
    return b == 0 || hw_abs(a) <= (HW_INF - 1) / hw_abs(b) ? a * b : hw_too_large(hw);
}

HW_INLINE int hw_can_divide(hw_walk *hw, hw_int a, hw_int b) {
    if (hw_is_infinite(a) || hw_is_infinite(b))
        return hw_undefined(hw, "arithmetic on inf");
    return b != 0 || hw_undefined(hw, "a division by zero");
}

HW_INLINE hw_int hw_div(hw_walk *hw, hw_int a, hw_int b) {
    if (HW_LIKELY(0 <= a && a <= UINT64_MAX && 0 < b && b <= UINT64_MAX))
        return (uint64_t)a / (uint64_t)b;
    return hw_can_divide(hw, a, b) ? a / b : 0;
}

HW_INLINE hw_int hw_rem(hw_walk *hw, hw_int a, hw_int b) {
    if (HW_LIKELY(0 <= a && a <= UINT64_MAX && 0 < b && b <= UINT64_MAX))
        return (uint64_t)a % (uint64_t)b;
    return hw_can_divide(hw, a, b) ? a % b : 0;
}

HW_INLINE int hw_distance(hw_walk *hw, hw_int b) {
    return hw_finite(hw, b) < 0 ? hw_undefined(hw, "a negative shift")
           : b < 0 || b > 127   ? 127
                                : (int)b;
}

HW_INLINE hw_int hw_shl(hw_walk *hw, hw_int a, hw_int b) {
    int distance = hw_distance(hw, b);
    if (hw_finite(hw, a) == 0)
        return 0;
    return distance < 127 ? hw_mul(hw, a, (hw_int)1 << distance) : hw_too_large(hw);
}

HW_INLINE hw_int hw_shr(hw_walk *hw, hw_int a, hw_int b) {
    return hw_finite(hw, a) >> hw_distance(hw, b);
}

HW_INLINE hw_int hw_and(hw_walk *hw, hw_int a, hw_int b) {
    return hw_bounded(hw, hw_finite(hw, a) & hw_finite(hw, b));
}

HW_INLINE hw_int hw_or(hw_walk *hw, hw_int a, hw_int b) {
    return hw_bounded(hw, hw_finite(hw, a) | hw_finite(hw, b));
}

HW_INLINE hw_int hw_xor(hw_walk *hw, hw_int a, hw_int b) {
    return hw_bounded(hw, hw_finite(hw, a) ^ hw_finite(hw, b));
}

HW_INLINE int64_t hw_min64(int64_t a, int64_t b) { return a < b ? a : b; }

HW_INLINE int64_t hw_max64(int64_t a, int64_t b) { return a < b ? b : a; }

HW_INLINE int64_t hw_abs64(int64_t a) { return a < 0 ? -a : a; }

HW_INLINE int hw_between(hw_int a, hw_int first, hw_int last) { return first <= a && a <= last; }

HW_INLINE int hw_within(hw_int a, hw_int first, hw_int end) { return first <= a && a < end; }

HW_INLINE hw_int hw_whole(hw_walk *hw, double a) {
    if (__builtin_isinf(a))
        return a < 0 ? -HW_INF : HW_INF;
    if (!(-0x1p127 < a && a < 0x1p127) || (double)(hw_int)a != a)
        return hw_beyond(hw, "a float that is not a whole number");
    return (hw_int)a;
}

HW_INLINE double hw_float(hw_int a) {
    return hw_is_infinite(a) ? (double)a * __builtin_inf() : (double)a;
}
