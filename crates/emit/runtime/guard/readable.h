// Which memory a guard may look at.
#pragma once
#include "walk.h"

#if defined HW_HOSTED && defined __linux__
#include <errno.h>
#include <sys/syscall.h>
long hw_syscall(long number, ...) __asm__("syscall");

// Whether the eight bytes at `address` can be read.
// Linux copies a new signal mask in before it looks at what to do with it. With a request that
// means nothing, the call changes nothing, and its error tells whether the copy worked.
static bool hw_is_mapped(uintptr_t address) {
    int saved = errno;
    bool mapped = hw_syscall(SYS_rt_sigprocmask, -1L, address, 0L, 8L) < 0 && errno == EINVAL;
    errno = saved;
    return mapped;
}
#else
static bool hw_is_mapped(uintptr_t address) { return address != 0; }
#endif

#if defined __SANITIZE_ADDRESS__
#define HW_ASAN
#elif defined __has_feature
#if __has_feature(address_sanitizer)
#define HW_ASAN
#endif
#endif

#ifdef HW_ASAN
void *__asan_region_is_poisoned(void *start, size_t size);
#endif

// How many of these bytes may be read, given that they lie in one page and that it is mapped.
HW_INLINE size_t hw_readable(const hw_walk *hw, uintptr_t start, size_t size) {
    if (hw->options.readable) {
        size_t allowed = hw->options.readable(hw->options.context, (const void *)start, size);
        size = allowed < size ? allowed : size;
    }
#ifdef HW_ASAN
    uintptr_t poisoned = (uintptr_t)__asan_region_is_poisoned((void *)start, size);
    size = poisoned ? poisoned - start : size;
#endif
    return size;
}
