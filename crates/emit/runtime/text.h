// Owning a string that ends in NUL.
#pragma once
#include "footprint.h"
#include "lists.h"

// Gives its length, or -1 if it cannot be owned.
HW_PLAIN static int64_t hw_own_string(hw_walk *hw, const void *start, const char *what) {
    size_t length = 0;
    size_t room = hw_room(hw, start);
    while (room > 0 && ((const char *)start)[length]) {
        length++;
        room = room > 1 ? room - 1 : hw_room(hw, hw_past(start, length));
    }
    return hw_own(hw, start, 1, start, 0, (length + 1) * 8, what) ? (int64_t)length : -1;
}

HW_PLAIN static hw_seq hw_string(hw_walk *hw, const void *start, int64_t length) {
    hw_seq s = hw_new_seq(hw, (size_t)length);
    for (size_t i = 0; i < hw_len(s); i++)
        s->items[i] = ((const unsigned char *)start)[i];
    return s;
}
