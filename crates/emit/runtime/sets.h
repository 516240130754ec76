// Sets: a list in any order and with repeats, until it is looked at.
#pragma once
#include "lists.h"

// A set of integers keeps 0 to 63 as bits.
typedef struct {
    uint64_t low;
    hw_seq rest;
} hw_set;

// Puts the list of a set in order, without repeats. That is the same set, so it is done in place.
HW_PLAIN static hw_seq hw_distinct(hw_walk *hw, hw_seq s, hw_order *order) {
    if (!s || s->distinct)
        return s;
    hw_seq sorted = hw_sort(hw, s, order);
    if (!sorted)
        return NULL;
    size_t kept = 1;
    for (size_t i = 1; i < sorted->count; i++)
        if (hw_compare(hw, sorted->items[kept - 1], sorted->items[i], order))
            sorted->items[kept++] = sorted->items[i];
    // Joins above this list go by its count, so repeats must leave it as it is.
    if (kept == s->count) {
        s->items = sorted->items;
        s->distinct = 1;
    }
    sorted->count = kept;
    sorted->distinct = 1;
    return sorted;
}

HW_INLINE hw_set hw_set_of(hw_walk *hw, hw_int item) { return (hw_set){0, hw_one(hw, item)}; }

HW_INLINE hw_set hw_set_of_int(hw_walk *hw, hw_int item) {
    return HW_LIKELY(hw_between(item, 0, 63)) ? (hw_set){1ULL << item, NULL} : hw_set_of(hw, item);
}

HW_INLINE hw_set hw_unite(hw_walk *hw, hw_set a, hw_set b) {
    return (hw_set){a.low | b.low, hw_join(hw, a.rest, b.rest)};
}

HW_INLINE hw_set hw_set_from(hw_walk *hw, hw_seq s, int integers) {
    hw_set set = {0, hw_copy(hw, s)};
    size_t kept = 0;
    for (size_t i = 0; i < hw_len(set.rest); i++) {
        hw_int item = set.rest->items[i];
        if (integers && hw_between(item, 0, 63))
            set.low |= 1ULL << item;
        else
            set.rest->items[kept++] = item;
    }
    set.rest = hw_slice(hw, set.rest, 0, kept);
    return set;
}

HW_INLINE size_t hw_count_bits(uint64_t bits) {
    bits -= bits >> 1 & UINT64_MAX / 3;
    bits = (bits & UINT64_MAX / 5) + (bits >> 2 & UINT64_MAX / 5);
    return ((bits + (bits >> 4)) & UINT64_MAX / 17) * (UINT64_MAX / 255) >> 56;
}

HW_INLINE size_t hw_set_len(hw_walk *hw, hw_set s, hw_order *order) {
    return hw_count_bits(s.low) + (s.rest ? hw_len(hw_distinct(hw, s.rest, order)) : 0);
}

// The elements in ascending order.
HW_PLAIN static hw_seq hw_elements(hw_walk *hw, hw_set s, hw_order *order) {
    hw_seq low = hw_new_seq(hw, hw_count_bits(s.low));
    for (size_t i = 0; i < hw_len(low); s.low &= s.low - 1)
        low->items[i++] = __builtin_ctzll(s.low);
    return s.rest ? hw_distinct(hw, hw_join(hw, low, s.rest), order) : low;
}

HW_INLINE int hw_in_set(hw_walk *hw, hw_int item, hw_set s, hw_order *order) {
    if (hw_between(item, 0, 63) && (s.low >> item & 1))
        return 1;
    hw_seq rest = s.rest ? hw_distinct(hw, s.rest, order) : NULL;
    for (size_t from = 0, to = hw_len(rest); from < to;) {
        size_t middle = from + (to - from) / 2;
        int sign = hw_compare(hw, item, rest->items[middle], order);
        if (sign == 0)
            return 1;
        if (sign < 0)
            to = middle;
        else
            from = middle + 1;
    }
    return 0;
}

HW_INLINE int hw_same_set(hw_walk *hw, hw_set a, hw_set b, hw_order *order) {
    if (a.low != b.low || a.rest == b.rest)
        return a.low == b.low;
    hw_seq left = hw_distinct(hw, a.rest, order);
    return hw_compare_seqs(hw, left, hw_distinct(hw, b.rest, order), order) == 0;
}

HW_INLINE hw_set hw_subtract(hw_walk *hw, hw_set a, hw_set b, hw_order *order) {
    a.low &= ~b.low;
    if (!a.rest || !b.rest)
        return a;
    b.rest = hw_distinct(hw, b.rest, order);
    hw_seq rest = hw_copy(hw, a.rest);
    size_t kept = 0;
    for (size_t i = 0; i < hw_len(rest); i++)
        if (!hw_in_set(hw, rest->items[i], b, order))
            rest->items[kept++] = rest->items[i];
    return (hw_set){a.low, hw_slice(hw, rest, 0, kept)};
}
