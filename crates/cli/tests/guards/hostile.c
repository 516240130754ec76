// Heaps that would crash or hang a careless validator.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "guard.h"
#include "store.h"

enum { PAGE = 4096, MANY = 10000000 };

static guard_failure_t failure;

static guard_kind_t verdict(struct store s, const guard_options_t *options) {
    bool holds = guard_store_with(&s, options, &failure);
    assert(holds == (failure.kind == GUARD_OK));
    return failure.kind;
}

#define KIND(...) verdict((struct store){__VA_ARGS__}, NULL)

static void tangles(void) {
    struct item items[3] = {{&items[1], 1}, {NULL, 2}, {NULL, 3}};
    assert(KIND(.items = items, .count = 2) == GUARD_OK);
    assert(KIND(.items = items, .count = 3) == GUARD_CHECK);
    assert(!strcmp(failure.what, "count") && !strcmp(failure.where, "store.shape:8"));
    items[1].next = items;
    assert(KIND(.items = items, .count = 2) == GUARD_ALIASED && failure.address == items);
    items[1].next = (struct item *)&items[1].key;
    assert(KIND(.items = items, .count = 3) == GUARD_ALIASED);
    items[1].next = (struct item *)((char *)&items[2] + 1);
    assert(KIND(.items = items, .count = 3) == GUARD_DANGLING);
    struct branch leaf = {NULL, NULL, 1}, root = {&leaf, &leaf, 2};
    assert(KIND(.index = &root) == GUARD_ALIASED);
    assert(KIND(.index = &leaf, .slots = &leaf.key, .capacity = 1) == GUARD_ALIASED);
    assert(KIND(.index = &leaf, .name = (char *)&leaf + 23) == GUARD_ALIASED);
    assert(!guard_store(NULL));
}

static void wild_pointers(void) {
    char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *past_the_file = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    munmap(pages + 3 * PAGE, PAGE);
    const uintptr_t wild[] = {8, (uintptr_t)pages + PAGE, (uintptr_t)pages + PAGE - 8,
                              (uintptr_t)pages + 3 * PAGE, (uintptr_t)past_the_file,
                              0xbebebebebebebeb8, 0xffff888000000000, -8ul, -16ul};
    for (size_t i = 0; i < sizeof wild / sizeof *wild; i++) {
        errno = 77;
        assert(KIND(.items = (struct item *)wild[i], .count = 1) == GUARD_DANGLING);
        assert(errno == 77);
    }
    assert(KIND(.slots = (long *)pages, .capacity = PAGE / 8) == GUARD_OK);
    const size_t lengths[] = {PAGE / 8 + 1, 1ul << 58, 1ul << 61, (1ul << 61) + 1, SIZE_MAX};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        assert(KIND(.slots = (long *)pages, .capacity = lengths[i]) == GUARD_DANGLING);
    memset(pages, 'a', PAGE);
    assert(KIND(.name = pages + PAGE - 9) == GUARD_DANGLING);
    pages[PAGE - 1] = 0;
    assert(KIND(.name = pages + PAGE - 9) == GUARD_OK);
}

static size_t all_but(void *forbidden, const void *start, size_t size) {
    uintptr_t before = (uintptr_t)forbidden - (uintptr_t)start;
    return before < size ? before : size;
}

static void *counted_malloc(void *held, size_t size) {
    *(size_t *)held += size;
    return malloc(size);
}

static void counted_free(void *held, void *block, size_t size) {
    *(size_t *)held -= size;
    free(block);
}

static void hooks(void) {
    struct item items[2] = {{&items[1], 1}, {NULL, 2}};
    struct store s = {.items = items, .count = 2};
    assert(verdict(s, &(guard_options_t){.readable = all_but, .context = &items[1].key}) == GUARD_DANGLING);
    assert(verdict(s, &(guard_options_t){.readable = all_but, .context = items + 2}) == GUARD_OK);
    static char buffer[8192];
    assert(verdict(s, &(guard_options_t){.scratch = buffer + 1, .scratch_size = 8191}) == GUARD_OK);
    assert(verdict(s, &(guard_options_t){.scratch = buffer, .scratch_size = 64}) == GUARD_NO_SCRATCH);
    assert(verdict(s, &(guard_options_t){.scratch_limit = 64}) == GUARD_NO_SCRATCH);
    size_t held = 0;
    guard_options_t counted = {.allocate = counted_malloc, .release = counted_free, .context = &held};
    assert(verdict(s, &counted) == GUARD_OK && held == 0);
}

static void *deep(void *unused) {
    struct item *items = calloc(MANY, sizeof *items);
    for (size_t i = 1; i < MANY; i++)
        items[i - 1].next = &items[i];
    assert(KIND(.items = items, .count = MANY) == GUARD_OK);
    items[MANY - 1].next = &items[MANY / 2];
    assert(KIND(.items = items, .count = MANY) == GUARD_ALIASED);
    free(items);
    struct branch *spine = calloc(MANY / 10, sizeof *spine);
    for (long i = 1; i < MANY / 10; i++)
        spine[i] = (struct branch){&spine[i - 1], NULL, i};
    assert(KIND(.index = &spine[MANY / 10 - 1]) == GUARD_OK);
    return unused;
}

int main(void) {
    tangles();
    wild_pointers();
    hooks();
    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    assert(!pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
    assert(!pthread_create(&thread, &small, deep, NULL));
    return pthread_join(thread, NULL);
}
