/* Every operator, conversion and bit-level builtin, at the edges of each width. */
#include <arpa/inet.h>
#include <limits.h>
#include <stdint.h>

#include "note.h"

static const long edges[] = {0, 1, -1, 7, -128, 255, 32767, INT_MIN, UINT_MAX, LONG_MAX, LONG_MIN, 0x123456789abcdef};
enum { EDGES = sizeof edges / sizeof *edges };

#define OPERATORS(T)                                                    \
    {                                                                   \
        T a = x, b = y, r;                                              \
        note(a), note(~a), note(!a), note((_Bool)a), note(a ? b : 3);   \
        note(a & b), note(a | b), note(a ^ b), note(a >> (b & 7));      \
        note(a < b), note(a <= b), note(a > b), note(a >= b);           \
        note(a == b), note(a && b), note(a || b);                       \
        note(__builtin_add_overflow(a, b, &r)), note(r);                \
        note(__builtin_sub_overflow(a, b, &r)), note(r);                \
        note(__builtin_mul_overflow(a, b, &r)), note(r);                \
        if (b != 0 && b != (T)-1) note(a / b), note(a % b);             \
    }

static void pair(long x, long y) {
    OPERATORS(int8_t)
    OPERATORS(uint8_t)
    OPERATORS(int16_t)
    OPERATORS(uint16_t)
    OPERATORS(int32_t)
    OPERATORS(uint32_t)
    OPERATORS(int64_t)
    OPERATORS(uint64_t)
    note((unsigned)x * (unsigned)y), note((unsigned)x << (y & 31)), note((uint64_t)x - y);
    unsigned mixed;
    note(__builtin_add_overflow((int)x, (unsigned)y, &mixed)), note(mixed);
#ifdef __clang__
    note(__builtin_rotateleft32(x, y)), note(__builtin_rotateright64(x, y));
    note(__builtin_elementwise_max(x, y)), note(__builtin_elementwise_min((unsigned)x, (unsigned)y));
#else
#line 37
    note((uint32_t)x << (y & 31) | (uint32_t)x >> (-(uint64_t)y & 31)), note((uint64_t)x >> (y & 63) | (uint64_t)x << (-(uint64_t)y & 63));
    note(x > y ? x : y), note((unsigned)x < (unsigned)y ? (unsigned)x : (unsigned)y);
#endif
#line 50
}

static void single(long x) {
    note(__builtin_popcount(x)), note(__builtin_popcountl(x)), note(__builtin_parityl(x));
    note(__builtin_ffs(x)), note(__builtin_ffsl(x)), note(__builtin_clrsbl(x));
    note(__builtin_bswap16(x)), note(__builtin_bswap32(x)), note(__builtin_bswap64(x));
    note(htonl(x)), note(ntohs(x)), note(__builtin_expect(x, 1)), note(__builtin_constant_p(x));
    if ((int)x) note(__builtin_clz(x)), note(__builtin_ctz(x));
    if (x) note(__builtin_clzl(x)), note(__builtin_ctzl(x));
    if (x != LONG_MIN) note(__builtin_labs(x));
    note(__builtin_object_size((void *)x, 0)), note(__builtin_object_size((void *)x, 2));
}

void run(void) {
    for (int i = 0; i < EDGES; i++) {
        single(edges[i]);
        for (int j = 0; j < EDGES; j++) pair(edges[i], edges[j]);
    }
}
