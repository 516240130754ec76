// Gives a goal of examples/reach/goals.c to libFuzzer and to angr. -DCALL is a call on `words`.
#include <stdio.h>

#include "../../examples/reach/goals.c"

#ifndef CALL
#define CALL zigzag(words[0], words[1], words[2], words[3], words[4])
#endif

enum { WORDS = 5 };

int attempt(const uint32_t *words) {
    return CALL;
}

// A short input is padded, so that the fuzzer wastes no run on its length.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t words[WORDS] = {0};
    memcpy(words, data, size < sizeof words ? size : sizeof words);
    if (attempt(words)) {
        fputs("goal met\n", stderr);
        abort();
    }
    return 0;
}
