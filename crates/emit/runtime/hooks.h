// Takes over functions that the program defines: its allocator, and those whose results are chosen.
#pragma once
#include "blocks.h"

// The program is built with -fpatchable-function-entry=14, so each function starts with room for a
// jump. This gives where that room starts, after any landing pad.
HW_PLAIN static unsigned char *hw_entry(void *function) {
    uint32_t first = 0;
    hw_move(&first, function, sizeof first);
    return (unsigned char *)function + (first == 0xfa1e0ff3 || first == 0xd503245f ? 4 : 0);
}

#if defined(__x86_64__)
static const unsigned char hw_jump[] = {0xff, 0x25, 0, 0, 0, 0}; // jmp *0(%rip)
enum { HW_ROOM = 14 };
#else
static const uint32_t hw_jump[] = {0x58000050, 0xd61f0200}; // ldr x16, #8; br x16
enum { HW_ROOM = 14 * 4 };
#endif

HW_PLAIN void hw_redirect(void *function, void *replacement) {
    unsigned char *entry = hw_entry(function);
    unsigned char *page = entry - (uintptr_t)entry % hw_page_size();
    if (hw_mprotect(page, entry + HW_ROOM - page, 7))
        hw_fail(HW_NOT_MODELLED, "this system does not let a function be redirected");
    hw_move(entry, hw_jump, sizeof hw_jump);
    hw_move(entry + sizeof hw_jump, &replacement, sizeof replacement);
    __builtin___clear_cache((char *)entry, (char *)entry + HW_ROOM);
}

static struct {
    void *(*allocate)(size_t);
    void (*release)(void *);
    int redirected;
} hw_allocator;

HW_PLAIN static void *hw_allocate(size_t size) {
    if (hw_refuse())
        return NULL;
    hw_tracker.nested++;
    void *start = hw_allocator.allocate(size);
    hw_tracker.nested--;
    if (start && hw_tracker.phase != HW_IDLE && !hw_tracker.nested)
        hw_track(start, size, 0)->base = NULL;
    return start;
}

HW_PLAIN static void hw_release(void *start) {
    hw_block *block = start && !hw_tracker.nested ? hw_search(start) : NULL;
    int again = block && block->freed;
    hw_tracker.nested++;
    hw_allocator.release(start);
    hw_tracker.nested--;
    if (again)
        hw_fail(HW_CRASH, "a block is freed twice");
    if (block && block->start == start && !block->exempt)
        block->freed = 1;
}

// An allocator that the program defines is redirected. One in a library is seen through malloc.
HW_PLAIN void hw_use_allocator(void *allocate, void *release, int redirect) {
    hw_allocator.allocate = redirect ? (void *)(hw_entry(allocate) + HW_ROOM) : allocate;
    hw_allocator.release = redirect ? (void *)(hw_entry(release) + HW_ROOM) : release;
    hw_allocator.redirected = redirect;
    if (redirect) {
        hw_redirect(allocate, (void *)hw_allocate);
        hw_redirect(release, (void *)hw_release);
    }
}

// Makes an object of the input with the program's allocator.
HW_PLAIN static hw_block *hw_make(size_t size) {
    size_t known = hw_heap.count;
    char *start = hw_allocator.redirected ? hw_allocate(size) : hw_allocator.allocate(size);
    if (!start)
        hw_fail(HW_NOT_MODELLED, "the allocator has no room for this input");
    hw_block *block = hw_search(start);
    if (!block || block < hw_heap.blocks + known || block->exempt)
        return hw_track(start, size, 1);
    block->start = start;
    block->size = size;
    return block;
}
