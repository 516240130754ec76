// The little that is needed of the C library, under names that cannot clash with a program's own.
#pragma once
#include "walk.h"

void *hw_mmap(void *, size_t, int, int, int, long) __asm__("mmap");
int hw_mprotect(void *, size_t, int) __asm__("mprotect");
int hw_page_size(void) __asm__("getpagesize");
int *hw_errno(void) __asm__("__errno_location");
void *hw_thread(void) __asm__("pthread_self");
__attribute__((weak)) extern char hw_single_threaded __asm__("__libc_single_threaded");

// The start of `struct dl_phdr_info`, and `Elf64_Phdr`.
typedef struct {
    uintptr_t bias;
    const char *name;
    const struct {
        uint32_t type, flags;
        uint64_t offset, address, physical, file_size, size, align;
    } * segments;
    uint16_t count;
    uint64_t adds, subs, tls_module;
    char *tls;
} hw_module;
int hw_each_module(int (*)(hw_module *, size_t, void *), void *) __asm__("dl_iterate_phdr");

// The allocator underneath: AddressSanitizer's if it is linked in, and otherwise glibc's.
__attribute__((weak)) void *hw_asan_malloc(size_t) __asm__("__interceptor_malloc");
__attribute__((weak)) void *hw_asan_memalign(size_t, size_t) __asm__("__interceptor_memalign");
__attribute__((weak)) void *hw_asan_realloc(void *, size_t) __asm__("__interceptor_realloc");
__attribute__((weak)) void hw_asan_free(void *) __asm__("__interceptor_free");
void *hw_libc_memalign(size_t, size_t) __asm__("__libc_memalign");
void *hw_libc_realloc(void *, size_t) __asm__("__libc_realloc");
void hw_libc_free(void *) __asm__("__libc_free");

// Zeroed memory that costs nothing until it is touched: private, anonymous and not reserved.
HW_PLAIN static void *hw_reserve(size_t size) {
    void *start = hw_mmap(NULL, size, 3, 0x4022, -1, 0);
    if (start == (void *)-1)
        hw_fail(HW_NOT_MODELLED, "the system refused to map memory");
    return start;
}

// These stay loops, because the sanitizer's memset and memcpy refuse poisoned bytes.
HW_INLINE void hw_fill(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
}

HW_INLINE void hw_move(void *to, const void *from, size_t size) {
    typedef struct __attribute__((packed, may_alias)) {
        hw_int bytes;
    } chunk;
    size_t i = 0;
    for (; i + sizeof(chunk) <= size; i += sizeof(chunk)) {
        *(chunk *)((char *)to + i) = *(const chunk *)((const char *)from + i);
        __asm__ volatile("");
    }
    for (; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
}
