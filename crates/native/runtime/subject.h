// What the generated checker gives the harness.
#pragma once
#include "walk.h"

extern const size_t hw_symbol_count, hw_symbol_sizes[];
void *hw_symbol(int index);
// Redirects the functions that are chosen, and names the allocator.
void hw_prepare(void);
void hw_run_op(hw_walk *hw, int op, const hw_int *arguments);
hw_int hw_run_pure(int function, const hw_int *arguments);

// Called with the result of the call under test.
void hw_returned(hw_int result);
