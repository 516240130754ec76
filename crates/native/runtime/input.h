// Decodes cases and builds their heaps. The encoding is described in `src/protocol.rs`.
#pragma once
#include "arena.h"
#include "hooks.h"
#include "subject.h"

// These match `heapwright_heap::address`.
enum { HW_WINDOW_BITS = 24, HW_MAX_OBJECTS = 1 << 20 };
static const uint64_t hw_first_window = 1ULL << 45, hw_address_mask = (1ULL << 48) - 1;

typedef struct {
    uint32_t size, align;
    size_t word;
    char *start;
    size_t block;
} hw_object;

static struct {
    hw_object *objects;
    size_t count;
    const uint64_t *patches;
    size_t patch_count;
    uint64_t *words; // the objects, then two words for each argument
    size_t word_count, first_argument;
    // While the layout stays the same, the blocks stay too, and one copy restores their bytes.
    int placed;
    char *pristine;
    uint32_t *homes; // each word's offset in the arena, or 0
    size_t blocks, bytes;
} hw_input;

// The program's variables, and their first values.
static struct hw_global {
    char *start, *saved;
    size_t size;
} * hw_globals;
static size_t hw_global_count;

static void hw_input_open(void) {
    hw_input.objects = hw_reserve(HW_MAX_OBJECTS * sizeof(hw_object));
    hw_input.words = hw_reserve(HW_ARENA_BYTES);
    hw_input.homes = hw_reserve(HW_ARENA_BYTES / 2);
    hw_input.pristine = hw_reserve(HW_ARENA_BYTES);
}

static inline uint64_t hw_relocate(uint64_t word) {
    uint64_t offset = (word & hw_address_mask) - hw_first_window;
    size_t object = offset >> HW_WINDOW_BITS;
    if (object >= hw_input.count)
        return word;
    uint64_t middle = hw_first_window + (object << HW_WINDOW_BITS) + (1 << (HW_WINDOW_BITS - 1));
    return word - middle + (uintptr_t)hw_input.objects[object].start;
}

static void hw_unplace(void) {
    hw_input.placed = 0;
    hw_drop_blocks(0, 0);
}

static const uint64_t *hw_decode_layout(const uint64_t *in) {
    hw_unplace();
    size_t word = 0;
    hw_input.count = *in++;
    for (size_t i = 0; i < hw_input.count; i++, in++) {
        hw_input.objects[i] = (hw_object){(uint32_t)*in, (uint32_t)(*in >> 32), *(in + 1), NULL, 0};
        in++;
        word += (hw_input.objects[i].size + 7) / 8;
    }
    hw_input.patch_count = *in++;
    hw_input.patches = in;
    in += 3 * hw_input.patch_count;
    hw_input.first_argument = word;
    hw_input.word_count = *in++;
    hw_move(hw_input.words, in, hw_input.word_count * 8);
    return in + hw_input.word_count;
}

// Reads one case, and gives where the next starts.
static inline const uint64_t *hw_decode(const uint64_t *in) {
    if (*in++)
        return hw_decode_layout(in);
    for (size_t first = 0; first < hw_input.word_count; first += 64) {
        for (uint64_t changed = *in++; changed; changed &= changed - 1) {
            size_t word = first + __builtin_ctzll(changed);
            hw_input.words[word] = *in++;
            if (hw_input.placed && hw_input.homes[word])
                *(uint64_t *)(hw_input.pristine + hw_input.homes[word]) =
                    hw_relocate(hw_input.words[word]);
        }
    }
    return in;
}

static void hw_place(void) {
    int reusable = hw_arena.enabled && !hw_allocator.allocate;
    for (size_t i = 0; i < hw_input.count; i++) {
        hw_object *object = &hw_input.objects[i];
        hw_block *block = NULL;
        if (i < hw_symbol_count) {
            block = hw_track(hw_symbol((int)i), hw_symbol_sizes[i], 1);
        } else if (hw_allocator.allocate) {
            block = hw_make(object->size);
        } else {
            if (!hw_take(object->size, object->align))
                hw_fail(HW_NOT_MODELLED, "there is no memory for this input");
            block = &hw_heap.blocks[hw_heap.count - 1];
            reusable = reusable && hw_arena_block(block->start);
        }
        object->start = block->start;
        object->block = block - hw_heap.blocks;
    }
    hw_fill(hw_input.homes, 0, hw_input.word_count * sizeof *hw_input.homes);
    for (size_t i = hw_symbol_count; i < hw_input.count; i++) {
        const hw_object *object = &hw_input.objects[i];
        for (size_t at = 0; at < object->size; at += 8) {
            size_t word = object->word + at / 8;
            uint64_t bits = hw_relocate(hw_input.words[word]);
            hw_move(object->start + at, &bits, object->size - at < 8 ? object->size - at : 8);
            hw_input.homes[word] = (uint32_t)(object->start + at - hw_heap.arena);
        }
    }
    if (reusable)
        hw_move(hw_input.pristine, hw_heap.arena, hw_arena.used);
    hw_input.placed = reusable;
    hw_input.blocks = hw_heap.count;
    hw_input.bytes = hw_arena.used;
}

static void hw_patch_globals(void) {
    for (const uint64_t *patch = hw_input.patches;
         patch < hw_input.patches + 3 * hw_input.patch_count; patch += 3) {
        const hw_object *object = &hw_input.objects[patch[0]];
        for (uint64_t bit = patch[1]; bit < patch[2]; bit = (bit | 7) + 1) {
            uint64_t word = hw_relocate(hw_input.words[object->word + bit / 64]);
            unsigned top = patch[2] - (bit & ~7ULL) < 8 ? patch[2] % 8 : 8;
            unsigned mask = (0xffU >> (8 - top)) & (0xffU << bit % 8);
            char *byte = object->start + bit / 8;
            *byte = (char)((*byte & ~mask) | ((word >> (bit & 56)) & mask));
        }
    }
}

// Makes the current case's heap, and its arguments.
static inline void hw_build(hw_int *arguments) {
    for (size_t i = 0; i < hw_global_count; i++)
        hw_move(hw_globals[i].start, hw_globals[i].saved, hw_globals[i].size);
    if (hw_input.placed)
        hw_move(hw_heap.arena, hw_input.pristine, hw_input.bytes);
    else
        hw_place();
    if (hw_input.patch_count)
        hw_patch_globals();
    for (size_t word = hw_input.first_argument; word < hw_input.word_count; word += 2) {
        int64_t high = (int64_t)hw_input.words[word + 1];
        uint64_t low = high ? hw_input.words[word] : hw_relocate(hw_input.words[word]);
        *arguments++ = (hw_int)high * ((hw_int)1 << 64) + low;
    }
}

// Undoes what the case allocated and freed.
static inline void hw_tidy(void) {
    if (!hw_input.placed) {
        hw_unplace();
        return;
    }
    for (size_t i = hw_symbol_count; i < hw_input.blocks; i++) {
        hw_block *block = &hw_heap.blocks[i];
        if (block->freed) {
            block->freed = 0;
            hw_unpoison(block->start, block->size);
        }
    }
    if (hw_heap.count > hw_input.blocks && !hw_drop_blocks(hw_input.blocks, hw_input.bytes))
        hw_unplace();
    hw_tracker.live_bytes = 0;
}
