// Sequences. Joining takes constant time; elements are laid out when first looked at.
// When scratch memory runs out, the walk fails and what was being built comes out empty.
#pragma once
#include "places.h"

// An element is a number, an address, or the address of a record or collection in scratch memory.
// An order compares two elements; without one they compare as numbers.
typedef int hw_order(hw_walk *hw, hw_int a, hw_int b);

typedef struct hw_list {
    size_t count;
    hw_int *items; // null while it is a join
    struct hw_list *front, *back;
    int distinct; // ascending, without repeats
} * hw_seq;       // null if empty

HW_INLINE size_t hw_len(hw_seq s) { return s ? s->count : 0; }

HW_INLINE void *hw_box(hw_walk *hw, const void *value, size_t size) {
    void *box = hw_scratch(hw, size);
    return box ? __builtin_memcpy(box, value, size) : NULL;
}

// Once the walk has failed, an element may have no box.
HW_INLINE const void *hw_unbox(hw_int item, const void *empty) {
    return item ? (const void *)(uintptr_t)item : empty;
}

HW_INLINE hw_seq hw_new_seq(hw_walk *hw, size_t count) {
    size_t head = (sizeof(struct hw_list) + 15) & ~(size_t)15;
    hw_seq s = count ? hw_scratch(hw, head + count * sizeof(hw_int)) : NULL;
    if (s) {
        s->count = count;
        s->items = hw_past(s, head);
        s->distinct = count == 1;
    }
    return s;
}

HW_INLINE hw_seq hw_one(hw_walk *hw, hw_int item) {
    hw_seq s = hw_new_seq(hw, 1);
    if (s)
        s->items[0] = item;
    return s;
}

HW_INLINE hw_seq hw_join(hw_walk *hw, hw_seq front, hw_seq back) {
    if (!front || !back)
        return front ? front : back;
    size_t count = front->count + back->count;
    int fits = count >> 40 == 0 || hw_beyond(hw, "a collection of more than 2^40 elements");
    hw_seq s = fits ? hw_scratch(hw, sizeof *s) : NULL;
    if (s)
        *s = (struct hw_list){count, NULL, front, back, 0};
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

// The same sequence, with its elements laid out.
HW_INLINE hw_seq hw_flat(hw_walk *hw, hw_seq s) {
    if (!s || s->items)
        return s;
    hw_seq copy = hw_copy(hw, s);
    if (copy)
        s->items = copy->items;
    return copy;
}

HW_INLINE hw_int hw_at(hw_walk *hw, hw_seq s, hw_int index) {
    s = hw_flat(hw, s);
    size_t at = hw_index(hw, index, hw_len(s));
    return s ? s->items[at] : 0;
}

HW_INLINE hw_seq hw_slice(hw_walk *hw, hw_seq s, hw_int from, hw_int to) {
    s = hw_flat(hw, s);
    int inside = (0 <= from && from <= to && to <= (hw_int)hw_len(s)) ||
                 hw_undefined(hw, "a slice out of range");
    hw_seq part = inside && from < to ? hw_scratch(hw, sizeof *part) : NULL;
    if (part)
        *part = (struct hw_list){(size_t)(to - from), s->items + from, NULL, NULL, 0};
    return part;
}

HW_INLINE hw_seq hw_range(hw_walk *hw, hw_int from, hw_int to) {
    hw_int count = from < to ? hw_sub(hw, to, from) : 0;
    if (count > 1 << 24)
        count = hw_beyond(hw, "a range of more than 2^24 numbers");
    hw_seq s = hw_new_seq(hw, (size_t)count);
    for (size_t i = 0; i < hw_len(s); i++)
        s->items[i] = from + i;
    return s;
}

HW_INLINE hw_seq hw_reverse(hw_walk *hw, hw_seq s) {
    s = hw_flat(hw, s);
    hw_seq reversed = hw_new_seq(hw, hw_len(s));
    for (size_t i = 0; i < hw_len(reversed); i++)
        reversed->items[i] = s->items[s->count - 1 - i];
    return reversed;
}

HW_INLINE int hw_compare(hw_walk *hw, hw_int a, hw_int b, hw_order *order) {
    return order ? order(hw, a, b) : (a > b) - (a < b);
}

HW_PLAIN static int hw_compare_seqs(hw_walk *hw, hw_seq a, hw_seq b, hw_order *order) {
    a = hw_flat(hw, a);
    b = hw_flat(hw, b);
    for (size_t i = 0; i < hw_len(a) && i < hw_len(b); i++) {
        hw_int left = a->items[i], right = b->items[i];
        int sign = left == right ? 0 : hw_compare(hw, left, right, order);
        if (sign)
            return sign;
    }
    return (hw_len(a) > hw_len(b)) - (hw_len(a) < hw_len(b));
}

HW_INLINE int hw_in_seq(hw_walk *hw, hw_int item, hw_seq s, hw_order *order) {
    s = hw_flat(hw, s);
    for (size_t i = 0; i < hw_len(s); i++)
        if (item == s->items[i] || (order && order(hw, item, s->items[i]) == 0))
            return 1;
    return 0;
}

// The least element if sign is -1, and the greatest if it is 1.
HW_INLINE hw_int hw_extreme(hw_walk *hw, hw_seq s, int sign, hw_order *order) {
    s = hw_flat(hw, s);
    if (!s)
        return hw_undefined(hw, "the least or greatest of nothing");
    hw_int best = s->items[0];
    for (size_t i = 1; i < s->count; i++)
        if (hw_compare(hw, s->items[i], best, order) == sign)
            best = s->items[i];
    return best;
}

HW_INLINE hw_int hw_sum(hw_walk *hw, hw_seq s) {
    hw_int sum = 0;
    s = hw_flat(hw, s);
    for (size_t i = 0; i < hw_len(s); i++)
        sum = hw_add(hw, sum, s->items[i]);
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
    hw_int *spare = sorted ? hw_scratch(hw, (s->count / 2 + 1) * sizeof *spare) : NULL;
    if (!spare)
        return NULL;
    hw_sort_items(hw, sorted->items, s->count, spare, order);
    return sorted;
}
