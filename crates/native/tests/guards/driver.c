// Puts each case's objects at the addresses that they have in the evaluator, and prints the verdict.
#include "program.h"

#include "glue.h"
#include "guard.c"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_OBJECTS = 64, MAX_BYTES = 4096 };

static const struct extent {
    uintptr_t start;
    size_t size;
} symbols[] = {SYMBOLS{0, 0}};
static const size_t symbol_count = sizeof symbols / sizeof *symbols - 1;

static struct extent extents[MAX_OBJECTS];
static size_t extent_count;
static FILE *cases;

static uintptr_t window(size_t object) { return (1ul << 45) + (object << 24) + (1ul << 23); }

static uint64_t next_word(void) {
    uint64_t word;
    if (fread(&word, sizeof word, 1, cases) != 1)
        exit(0);
    size_t object = (word - (1ul << 45)) >> 24;
    return object < symbol_count ? word - window(object) + symbols[object].start : word;
}

static void read_heap(void) {
    extent_count = next_word();
    for (size_t i = 0; i < extent_count; i++) {
        uint64_t size = next_word(), freed = next_word(), words[MAX_BYTES / 8];
        for (size_t at = 0; at * 8 < size; at++)
            words[at] = next_word();
        extents[i] = i < symbol_count ? symbols[i] : (struct extent){window(i), freed ? 0 : size};
        if (memcmp((void *)extents[i].start, words, size))
            memcpy((void *)extents[i].start, words, size);
    }
}

static size_t in_an_object(void *context, const void *start, size_t size) {
    (void)context, (void)size;
    for (size_t i = 0; i < extent_count; i++)
        if ((uintptr_t)start - extents[i].start < extents[i].size)
            return extents[i].start + extents[i].size - (uintptr_t)start;
    return 0;
}

static guard_failure_t run(uint64_t pred, const uint64_t *args, const guard_options_t *options) {
    guard_failure_t failure = {0};
    (void)args;
    CALLS
    return failure;
}

// With too little scratch memory, wherever it runs out, a guard must say just that.
static void starve(uint64_t pred, const uint64_t *args, guard_kind_t kind) {
    for (size_t size = 1; size < 1 << 20; size += 48 + size / 128) {
        guard_options_t options = {.readable = in_an_object, .scratch = malloc(size), .scratch_size = size};
        guard_kind_t found = run(pred, args, &options).kind;
        free(options.scratch);
        if (found == kind)
            return;
        if (found != GUARD_NO_SCRATCH)
            break;
    }
    abort();
}

int main(void) {
    static const char *const kinds[] = {"ok", "check", "null", "dangling", "aliased",
                                        "unowned", "cycle", "undefined", "scratch", "limit"};
    for (size_t i = 0; i < MAX_OBJECTS; i++)
        mmap((void *)window(i), MAX_BYTES, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    cases = fopen("cases", "rb");
    for (size_t number = 0;; number++) {
        uint64_t pred = next_word(), args[8];
        read_heap();
        for (size_t i = 0, count = next_word(); i < count; i++)
            args[i] = next_word();
        guard_failure_t failure = run(pred, args, &(guard_options_t){.readable = in_an_object});
        bool named = failure.kind == GUARD_CHECK;
        printf("%s%s%s\n", kinds[failure.kind], named ? " " : "", named ? failure.what : "");
        if (number % 29 == 0)
            starve(pred, args, failure.kind);
    }
}
