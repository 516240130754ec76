// What every walk needs, whether in a test or in a guard.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define HW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HW_HOT __attribute__((always_inline))
#define HW_COLD __attribute__((noinline))

// The integers of a shape file never wrap. Those that may not fit int64_t are of this type.
__extension__ typedef __int128 hw_int;
#define HW_INF ((((hw_int)1 << 126) - 1) * 2 + 1)
