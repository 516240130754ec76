// Addresses, and the bits at them. Addresses are reckoned as integers, since they may be wild.
#pragma once
#include "integers.h"

HW_INLINE void *hw_past(const void *base, size_t bytes) {
    return (void *)((uintptr_t)base + bytes);
}

HW_INLINE void *hw_container(const void *member, size_t offset) {
    return member ? hw_past(member, -offset) : NULL;
}

// An index into an array of this length.
HW_INLINE size_t hw_index(hw_walk *hw, hw_int index, hw_int length) {
    return (size_t)(hw_within(index, 0, length) ? index
                                                : hw_undefined(hw, "an index out of range"));
}

// The bytes in `count` elements, kept too few to wrap round and too many to lead anywhere.
HW_INLINE size_t hw_bytes(hw_int count, size_t size) {
    const int64_t far = INT64_C(1) << 58, most = far / (int64_t)(size ? size : 1);
    return (size_t)(count > most ? far : count < -most ? -far : (int64_t)count * (int64_t)size);
}

// The `width` bits that start `bit` bits into the byte at `address`.
HW_INLINE uint64_t hw_bits(const void *address, unsigned bit, unsigned width) {
    const unsigned char *bytes = address;
    uint64_t bits = 0;
    if (bit == 0 && (width == 32 || width == 64)) {
        __builtin_memcpy(&bits, bytes, width == 32 ? 4 : 8);
        return bits;
    }
    bits = bytes[0] >> bit;
    for (unsigned i = 1; i * 8 < bit + width; i++)
        bits |= (uint64_t)bytes[i] << (i * 8 - bit);
    return bits & UINT64_MAX >> (64 - width);
}

HW_INLINE int64_t hw_signed(uint64_t bits, unsigned width) {
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

HW_INLINE double hw_real(uint64_t bits, unsigned width) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } real = {bits};
    return width == 32 ? real.narrow : real.wide;
}

// Claims the whole of what `pointer` points to.
#define HW_OWN(pointer, type, what)                                                                \
    hw_own(hw, pointer, _Alignof(type), pointer, 0, 8 * sizeof(type), what)
