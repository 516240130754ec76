/* LLVM's intrinsics on bits, under its names. An argument has zeros above its `width`, and what a
 * result has there is dropped. */
#include "library.h"

uint64_t hw_ctpop(uint64_t x, int width) {
    (void)width;
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

uint64_t hw_ctlz(uint64_t x, int width) {
    for (int step = 1; step < width; step *= 2)
        x |= x >> step;
    return width - hw_ctpop(x, width);
}

uint64_t hw_cttz(uint64_t x, int width) {
    return hw_ctpop(~x & (x - 1) & UINT64_MAX >> (64 - width), width);
}

static uint64_t reverse_groups(uint64_t x, int width, int group) {
    uint64_t reversed = 0;
    for (int low = 0; low < width; low += group)
        reversed = reversed << group | (x >> low & ((1U << group) - 1));
    return reversed;
}

uint64_t hw_bswap(uint64_t x, int width) { return reverse_groups(x, width, 8); }

uint64_t hw_bitreverse(uint64_t x, int width) { return reverse_groups(x, width, 1); }

uint64_t hw_fshl(uint64_t high, uint64_t low, uint64_t by, int width) {
    by %= width;
    return high << by | low >> 1 >> (width - 1 - by);
}

uint64_t hw_fshr(uint64_t high, uint64_t low, uint64_t by, int width) {
    by %= width;
    return high << 1 << (width - 1 - by) | low >> by;
}

/* `product` has wrapped to the width of the factors. */
int hw_umul_overflows(uint64_t a, uint64_t b, uint64_t product) {
    return a != 0 && product / a != b;
}

int hw_smul_overflows(int64_t a, int64_t b, int64_t product) {
    if (a == -1)
        return b < 0 && product < 0;
    return a != 0 && product / a != b;
}

/* `classes` has a bit for signalling and for quiet NaNs, and then one for each kind of number from
 * minus infinity to plus infinity. */
int hw_is_class(int64_t bits, int classes, int width) {
    int digits = width == 32 ? 23 : 52;
    int64_t top = width == 32 ? 0xff : 0x7ff;
    int64_t exponent = bits >> digits & top;
    int64_t fraction = bits & ((INT64_C(1) << digits) - 1);
    if (exponent == top && fraction != 0)
        return classes >> (fraction >> (digits - 1)) & 1;
    int magnitude = exponent == top ? 3 : exponent != 0 ? 2 : fraction != 0;
    return classes >> (bits < 0 ? 5 - magnitude : 6 + magnitude) & 1;
}

uint16_t htons(uint16_t x) { return hw_bswap(x, 16); }

uint32_t htonl(uint32_t x) { return hw_bswap(x, 32); }

uint16_t ntohs(uint16_t x) __attribute__((alias("htons")));
uint32_t ntohl(uint32_t x) __attribute__((alias("htonl")));

int ffsl(long x) { return x == 0 ? 0 : (int)hw_cttz(x, 64) + 1; }

int ffs(int x) { return ffsl(x); }

int ffsll(long long x) { return ffsl(x); }
