// Calls that must be compared with earlier ones: shared predicates, and recursion that may own
// nothing between one call and the next.
#pragma once
#include "lists.h"

typedef struct hw_call {
    struct hw_call *next; // in its bucket
    uint64_t hash;
    size_t claims; // how many the walk had made, unless the predicate is shared
    int predicate, done;
    hw_int arguments, result;
} hw_call;

typedef struct hw_calls {
    size_t count, width;
    hw_call *buckets[];
} hw_calls;

HW_INLINE uint64_t hw_mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

HW_INLINE hw_call **hw_bucket(hw_calls *calls, uint64_t hash) {
    return &calls->buckets[hash & (calls->width - 1)];
}

// A table with room for one more call, in place of `old`.
HW_PLAIN static hw_calls *hw_more_calls(hw_walk *hw, hw_calls *old) {
    if (old && old->count < old->width)
        return old;
    size_t width = old ? old->width * 2 : 16;
    hw_calls *calls = hw_scratch(hw, sizeof *calls + width * sizeof(hw_call *));
    if (!calls)
        return NULL;
    calls->count = old ? old->count : 0;
    calls->width = width;
    for (size_t i = 0; i < width; i++)
        calls->buckets[i] = NULL;
    for (size_t i = 0; old && i < old->width; i++) {
        while (old->buckets[i]) {
            hw_call *call = old->buckets[i], **bucket = hw_bucket(calls, call->hash);
            old->buckets[i] = call->next;
            call->next = *bucket;
            *bucket = call;
        }
    }
    return calls;
}

// Gives the finished call with these arguments, or else a new one; null if the walk has failed.
HW_PLAIN static hw_call *hw_enter(hw_walk *hw, int predicate, int shared, hw_int arguments,
                                  uint64_t hash, hw_order *order) {
    hw_calls **table = shared ? &hw->shared : &hw->running;
    size_t claims = shared ? 0 : hw->claims;
    *table = hw_more_calls(hw, *table);
    if (!hw_ok(hw))
        return NULL;
    hash = hw_mix(hw_mix(hash, claims), (uint64_t)predicate);
    hw_call **bucket = hw_bucket(*table, hash);
    for (hw_call *call = *bucket; call; call = call->next) {
        if (call->hash == hash && call->predicate == predicate && call->claims == claims &&
            order(hw, call->arguments, arguments) == 0) {
            int done =
                call->done || hw_cycle(hw, "a predicate calls itself with the same arguments");
            return done ? call : NULL;
        }
    }
    hw_call *call = hw_scratch(hw, sizeof *call);
    if (call) {
        *call = (hw_call){*bucket, hash, claims, predicate, 0, arguments, 0};
        *bucket = call;
        (*table)->count++;
    }
    return call;
}

// Ends a call of a shared predicate.
HW_INLINE void hw_remember(hw_call *call, hw_int result) {
    call->done = 1;
    call->result = result;
}

// Ends a call of any other.
HW_INLINE void hw_leave(hw_walk *hw, const hw_call *call) {
    hw_call **link = hw_bucket(hw->running, call->hash);
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    hw->running->count--;
}
