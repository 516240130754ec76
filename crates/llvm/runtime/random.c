/* Random numbers, in the sequences that glibc gives. */
#include "library.h"

/* random() adds the word that it made 31 calls ago to the one that it made 3 calls ago. */
enum { LONG_LAG = 31, SHORT_LAG = 3 };

static struct {
    uint32_t words[LONG_LAG];
    int latest;
    _Bool seeded;
} lagged;

static long next_lagged(void) {
    uint32_t *oldest = &lagged.words[(lagged.latest + SHORT_LAG) % LONG_LAG];
    *oldest += lagged.words[lagged.latest];
    lagged.latest = (lagged.latest + 1) % LONG_LAG;
    return *oldest >> 1;
}

void srandom(unsigned seed) {
    int64_t word = seed == 0 ? 1 : (int32_t)seed;
    for (int i = 0; i < LONG_LAG; i++) {
        lagged.words[i] = (uint32_t)word;
        word = (word * 16807 % INT32_MAX + INT32_MAX) % INT32_MAX;
    }
    lagged.latest = 0;
    lagged.seeded = 1;
    for (int i = 0; i < 10 * LONG_LAG; i++)
        next_lagged();
}

long random(void) {
    if (!lagged.seeded)
        srandom(1);
    return next_lagged();
}

void srand(unsigned seed) { srandom(seed); }

int rand(void) { return (int)random(); }

int rand_r(unsigned *seed) {
    unsigned result = 0;
    for (int round = 0; round < 3; round++) {
        *seed = *seed * 1103515245 + 12345;
        result = result << 10 ^ (*seed >> 16 & (round == 0 ? 2047 : 1023));
    }
    return (int)result;
}

static uint64_t congruential;

static uint64_t next_48_bits(void) {
    congruential = (congruential * 0x5deece66d + 11) & 0xffffffffffff;
    return congruential;
}

void srand48(long seed) { congruential = (uint64_t)(uint32_t)seed << 16 | 0x330e; }

long lrand48(void) { return (long)(next_48_bits() >> 17); }

double drand48(void) { return (double)next_48_bits() * 0x1p-48; }
