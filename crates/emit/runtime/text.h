// Owning a string that ends in NUL.
#pragma once
#include "footprint.h"
#include "lists.h"

HW_PLAIN static hw_seq hw_string(hw_walk *hw, const void *start, const char *what) {
    const unsigned char *bytes = start;
    const hw_block *block = hw_block_at(start);
    size_t room = block && !block->freed ? block->size - ((char *)start - block->start) : 0;
    size_t length = 0;
    while (length < room && bytes[length])
        length++;
    hw_own(hw, start, 1, start, 0, (length + 1) * 8, what);
    hw_seq s = hw_new_seq(hw, length);
    for (size_t i = 0; i < length; i++)
        s->items[i] = bytes[i];
    return s;
}
