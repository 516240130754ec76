// Sequences and sets. Joining takes constant time; elements are laid out when first looked at.
#pragma once
#include "walk.h"

// An element is a number, an address, or the address of a record or collection in scratch memory.
// An order compares two elements; without one they compare as numbers.
typedef int hw_order(hw_walk *hw, hw_int a, hw_int b);

typedef struct hw_list {
    size_t count;
    hw_int *items; // null while it is a join
    struct hw_list *front, *back;
    int distinct; // ascending, without repeats
} * hw_seq;       // null if empty

// A set of integers keeps 0 to 63 as bits.
typedef struct {
    uint64_t low;
    hw_seq rest;
} hw_set;

HW_INLINE size_t hw_len(hw_seq s) { return s ? s->count : 0; }

HW_INLINE void *hw_box(hw_walk *hw, const void *value, size_t size) {
    return __builtin_memcpy(hw_scratch(hw, size), value, size);
}

HW_INLINE hw_seq hw_new_seq(hw_walk *hw, size_t count) {
    if (count == 0)
        return NULL;
    size_t head = (sizeof(struct hw_list) + 15) & ~(size_t)15;
    hw_seq s = hw_scratch(hw, count >> 40 ? SIZE_MAX : head + count * sizeof(hw_int));
    s->count = count;
    s->items = (hw_int *)((char *)s + head);
    s->distinct = count == 1;
    return s;
}

HW_INLINE hw_seq hw_one(hw_walk *hw, hw_int item) {
    hw_seq s = hw_new_seq(hw, 1);
    s->items[0] = item;
    return s;
}

HW_INLINE hw_seq hw_join(hw_walk *hw, hw_seq front, hw_seq back) {
    if (!front || !back)
        return front ? front : back;
    if ((front->count + back->count) >> 40)
        hw_fail(HW_NOT_MODELLED, "collections too large for the scratch memory");
    hw_seq s = hw_scratch(hw, sizeof *s);
    *s = (struct hw_list){front->count + back->count, NULL, front, back, 0};
    return s;
}

// Recurses into the shorter side only, so the depth is logarithmic.
HW_PLAIN static void hw_spread(hw_seq s, hw_int *out) {
    while (!s->items) {
        if (s->front->count <= s->back->count) {
            hw_spread(s->front, out);
            out += s->front->count;
            s = s->back;
        } else {
            hw_spread(s->back, out + s->front->count);
            s = s->front;
        }
    }
    out[0] = s->items[0];
    for (size_t i = 1; i < s->count; i++)
        out[i] = s->items[i];
}

HW_PLAIN static hw_seq hw_copy(hw_walk *hw, hw_seq s) {
    hw_seq copy = hw_new_seq(hw, hw_len(s));
    if (copy)
        hw_spread(s, copy->items);
    return copy;
}

HW_INLINE hw_int *hw_items(hw_walk *hw, hw_seq s) {
    if (s && !s->items)
        s->items = hw_copy(hw, s)->items;
    return s ? s->items : NULL;
}

HW_INLINE hw_int hw_at(hw_walk *hw, hw_seq s, hw_int index) {
    ptrdiff_t at = hw_index(index, hw_len(s));
    return hw_items(hw, s)[at];
}

HW_INLINE hw_seq hw_slice(hw_walk *hw, hw_seq s, hw_int from, hw_int to) {
    if (from < 0 || from > to || to > (hw_int)hw_len(s))
        hw_fail(HW_UNDEFINED, "a slice out of range");
    if (from == to)
        return NULL;
    hw_seq part = hw_scratch(hw, sizeof *part);
    *part = (struct hw_list){(size_t)(to - from), hw_items(hw, s) + from, NULL, NULL, 0};
    return part;
}

HW_INLINE hw_seq hw_range(hw_walk *hw, hw_int from, hw_int to) {
    if (from < to && hw_sub(to, from) > 1 << 24)
        hw_fail(HW_NOT_MODELLED, "a range of more than 2^24 numbers");
    hw_seq s = hw_new_seq(hw, from < to ? (size_t)(to - from) : 0);
    for (size_t i = 0; i < hw_len(s); i++)
        s->items[i] = from + i;
    return s;
}

HW_INLINE hw_seq hw_reverse(hw_walk *hw, hw_seq s) {
    hw_seq reversed = hw_new_seq(hw, hw_len(s));
    const hw_int *items = hw_items(hw, s);
    for (size_t i = 0; i < hw_len(s); i++)
        reversed->items[i] = items[s->count - 1 - i];
    return reversed;
}

HW_INLINE int hw_compare(hw_walk *hw, hw_int a, hw_int b, hw_order *order) {
    return order ? order(hw, a, b) : (a > b) - (a < b);
}

HW_PLAIN static int hw_compare_seqs(hw_walk *hw, hw_seq a, hw_seq b, hw_order *order) {
    const hw_int *left = hw_items(hw, a), *right = hw_items(hw, b);
    for (size_t i = 0; i < hw_len(a) && i < hw_len(b); i++) {
        int sign = left[i] == right[i] ? 0 : hw_compare(hw, left[i], right[i], order);
        if (sign)
            return sign;
    }
    return (hw_len(a) > hw_len(b)) - (hw_len(a) < hw_len(b));
}

HW_INLINE int hw_in_seq(hw_walk *hw, hw_int item, hw_seq s, hw_order *order) {
    const hw_int *items = hw_items(hw, s);
    for (size_t i = 0; i < hw_len(s); i++)
        if (item == items[i] || (order && order(hw, item, items[i]) == 0))
            return 1;
    return 0;
}

// The least element if sign is -1, and the greatest if it is 1.
HW_INLINE hw_int hw_extreme(hw_walk *hw, hw_seq s, int sign, hw_order *order) {
    if (!s)
        hw_fail(HW_UNDEFINED, "the least or greatest of nothing");
    hw_int best = hw_items(hw, s)[0];
    for (size_t i = 1; i < s->count; i++)
        if (hw_compare(hw, s->items[i], best, order) == sign)
            best = s->items[i];
    return best;
}

HW_INLINE hw_int hw_sum(hw_walk *hw, hw_seq s) {
    hw_int sum = 0;
    for (size_t i = 0; i < hw_len(s); i++)
        sum = hw_add(sum, hw_items(hw, s)[i]);
    return sum;
}

// Merge sort, with insertion for short runs.
HW_PLAIN static void hw_sort_items(hw_walk *hw, hw_int *items, size_t count, hw_int *spare,
                                   hw_order *order) {
    if (count <= 24) {
        for (size_t i = 1; i < count; i++) {
            hw_int item = items[i];
            size_t at = i;
            for (; at > 0 && (order ? order(hw, item, items[at - 1]) < 0 : item < items[at - 1]);
                 at--)
                items[at] = items[at - 1];
            items[at] = item;
        }
        return;
    }
    size_t half = count / 2;
    hw_sort_items(hw, items, half, spare, order);
    hw_sort_items(hw, items + half, count - half, spare, order);
    for (size_t i = 0; i < half; i++)
        spare[i] = items[i];
    for (size_t left = 0, right = half, at = 0; left < half; at++) {
        int later = right < count && hw_compare(hw, items[right], spare[left], order) < 0;
        items[at] = later ? items[right++] : spare[left++];
    }
}

HW_PLAIN static hw_seq hw_sort(hw_walk *hw, hw_seq s, hw_order *order) {
    hw_seq sorted = hw_copy(hw, s);
    if (sorted)
        hw_sort_items(hw, sorted->items, s->count, hw_scratch(hw, s->count * 8), order);
    return sorted;
}

// Puts the list of a set in order, without repeats. That is the same set, so it is done in place.
HW_PLAIN static hw_seq hw_distinct(hw_walk *hw, hw_seq s, hw_order *order) {
    if (!s || s->distinct)
        return s;
    hw_seq sorted = hw_sort(hw, s, order);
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
    for (size_t i = 0; i < hw_len(s); i++) {
        hw_int item = set.rest->items[i];
        if (integers && hw_between(item, 0, 63))
            set.low |= 1ULL << item;
        else
            set.rest->items[kept++] = item;
    }
    set.rest = hw_slice(hw, set.rest, 0, kept);
    return set;
}

HW_INLINE size_t hw_set_len(hw_walk *hw, hw_set s, hw_order *order) {
    return __builtin_popcountll(s.low) + (s.rest ? hw_distinct(hw, s.rest, order)->count : 0);
}

// The elements in ascending order.
HW_PLAIN static hw_seq hw_elements(hw_walk *hw, hw_set s, hw_order *order) {
    hw_seq low = hw_new_seq(hw, __builtin_popcountll(s.low));
    for (size_t i = 0; s.low; s.low &= s.low - 1)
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
    for (size_t i = 0; i < rest->count; i++)
        if (!hw_in_set(hw, rest->items[i], b, order))
            rest->items[kept++] = rest->items[i];
    return (hw_set){a.low, hw_slice(hw, rest, 0, kept)};
}
