// What a guard's walk owns: for each page that it touches, one bit for every HW_GRAIN bits.
#pragma once
#include "places.h"
#include "readable.h"

enum { HW_PAGE = 4096, HW_PAGE_WORDS = HW_PAGE * 8 / HW_GRAIN / 64 };

// The slot that holds a page, or the empty one where it belongs.
HW_INLINE hw_page *hw_slot(const hw_walk *hw, uintptr_t number) {
    size_t at = (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> hw->page_shift);
    while (hw->pages[at].number != number && hw->pages[at].owned)
        at = (at + 1) & hw->page_mask;
    return &hw->pages[at];
}

HW_PLAIN static bool hw_more_slots(hw_walk *hw) {
    const hw_page *old = hw->pages;
    size_t count = hw->page_mask + 1, more = count < 64 ? 64 : 2 * count;
    hw_page *pages = hw_scratch(hw, more * sizeof *pages);
    if (!pages)
        return false;
    for (size_t i = 0; i < more; i++)
        pages[i] = (hw_page){0, NULL};
    hw->pages = pages;
    hw->page_mask = more - 1;
    hw->page_shift = (unsigned)__builtin_clzll(hw->page_mask);
    for (size_t i = 0; i < count; i++)
        if (old[i].owned)
            *hw_slot(hw, old[i].number) = old[i];
    return true;
}

// Gives the bits of a page, and makes them if it has none. Null if there is no room.
HW_PLAIN static uint64_t *hw_add_page(hw_walk *hw, uintptr_t number) {
    if (2 * hw->page_count + 1 >= hw->page_mask && !hw_more_slots(hw))
        return NULL;
    hw_page *slot = hw_slot(hw, number);
    if (!slot->owned && (slot->owned = hw_scratch(hw, HW_PAGE_WORDS * sizeof(uint64_t)))) {
        for (size_t i = 0; i < HW_PAGE_WORDS; i++)
            slot->owned[i] = 0;
        slot->number = number;
        hw->page_count++;
    }
    return slot->owned;
}

// The bits of a page, or null if it cannot be read. One question to the kernel covers the eight
// bytes where two pages meet, and so mostly does for both.
HW_PLAIN static uint64_t *hw_visit(hw_walk *hw, uintptr_t number) {
    uint64_t *owned = hw_slot(hw, number)->owned;
    if (owned || number == 0)
        return owned;
    if (hw->options.readable)
        return hw_add_page(hw, number);
    if (number > 1 && hw_is_mapped((number | 1) * HW_PAGE - 4))
        return hw_add_page(hw, number ^ 1) ? hw_add_page(hw, number) : NULL;
    return hw_is_mapped(number * HW_PAGE) ? hw_add_page(hw, number) : NULL;
}

// Sets bits `from` up to `to`. False if one was set already.
HW_INLINE bool hw_mark(uint64_t *owned, size_t from, size_t to) {
    while (from < to) {
        size_t count = to - from < 64 - from % 64 ? to - from : 64 - from % 64;
        uint64_t mask = UINT64_MAX >> (64 - count) << from % 64;
        if (owned[from / 64] & mask)
            return false;
        owned[from / 64] |= mask;
        from += count;
    }
    return true;
}

// Any claim, a page at a time.
HW_PLAIN static HW_COLD bool hw_own_slowly(hw_walk *hw, const void *base, size_t align,
                                           uintptr_t start, unsigned bit, uint64_t width,
                                           const char *at) {
    uint64_t size = (bit + width + 7) / 8, first = start % HW_PAGE * 8 + bit;
    if (!base)
        return hw_reject(hw, GUARD_NULL, at, base);
    if ((uintptr_t)base % align || size > UINTPTR_MAX - start)
        return hw_reject(hw, GUARD_DANGLING, at, base);
    for (uint64_t number = start / HW_PAGE, left = width; left > 0; number++, first = 0) {
        uint64_t end = first + left < HW_PAGE * 8 ? first + left : HW_PAGE * 8;
        uint64_t *owned = hw_visit(hw, number), bytes = (end + 7) / 8 - first / 8;
        if (!owned || hw_readable(hw, number * HW_PAGE + first / 8, bytes) < bytes)
            return hw_reject(hw, GUARD_DANGLING, at, base);
        if (!hw_mark(owned, first / HW_GRAIN, end / HW_GRAIN))
            return hw_reject(hw, GUARD_ALIASED, at, base);
        left -= end - first;
    }
    if (width > 64 * HW_GRAIN && width % 8 == 0 && bit == 0) {
        hw->span = start;
        hw->span_size = size;
    }
    hw->claims += HW_COUNTS_CLAIMS && width > 0;
    return true;
}

// Claims `width` bits, `bit` bits into what is at `address`, which was reached from `base`.
// Nearly every claim is a few free bits in one word of a known page.
HW_INLINE HW_HOT bool hw_own(hw_walk *hw, const void *base, size_t align, const void *address,
                             unsigned bit, uint64_t width, const char *at) {
    uintptr_t start = (uintptr_t)address;
    uint64_t *owned = hw_slot(hw, start / HW_PAGE)->owned;
    uint64_t first = (start % HW_PAGE * 8 + bit) / HW_GRAIN, count = width / HW_GRAIN;
    if (HW_LIKELY(owned && base && (uintptr_t)base % align == 0 && count > 0 &&
                  first % 64 + count <= 64)) {
        uint64_t mask = UINT64_MAX >> (64 - count) << first % 64, size = (bit + width + 7) / 8;
        if (HW_LIKELY(!(owned[first / 64] & mask) && hw_readable(hw, start, size) == size)) {
            owned[first / 64] |= mask;
            hw->claims += HW_COUNTS_CLAIMS;
            return true;
        }
    }
    return hw_own_slowly(hw, base, align, start, bit, width, at);
}

HW_PLAIN static bool hw_owns(const hw_walk *hw, const void *address, unsigned bit, unsigned width) {
    uintptr_t number = (uintptr_t)address / HW_PAGE;
    size_t first = (uintptr_t)address % HW_PAGE * 8 + bit;
    for (size_t grain = first / HW_GRAIN; grain * HW_GRAIN < first + width; grain++) {
        const uint64_t *owned = hw_slot(hw, number + grain / 64 / HW_PAGE_WORDS)->owned;
        if (!owned || !(owned[grain / 64 % HW_PAGE_WORDS] >> grain % 64 & 1))
            return false;
    }
    return true;
}

// Reads bits that may not be owned.
HW_INLINE uint64_t hw_load(hw_walk *hw, const void *address, unsigned bit, unsigned width) {
    uintptr_t offset = (uintptr_t)address - hw->span;
    bool in_span = offset < hw->span_size && hw->span_size - offset >= (bit + width + 7) / 8;
    if (HW_LIKELY(in_span) || hw_owns(hw, address, bit, width))
        return hw_bits(address, bit, width);
    return hw_stop(hw, GUARD_UNOWNED, "a read of memory that is not owned", hw->where, address);
}

// Some number of bytes from `address` on that can be looked at; 0 only if there are none.
HW_INLINE size_t hw_room(hw_walk *hw, const void *address) {
    uintptr_t start = (uintptr_t)address;
    size_t rest = HW_PAGE - start % HW_PAGE;
    return hw_visit(hw, start / HW_PAGE) ? hw_readable(hw, start, rest < 64 ? rest : 64) : 0;
}
