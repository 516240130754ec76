/* Structs as values, unions, bit-fields, and variables with addresses in them. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "note.h"

struct padded { char tag; int value; };
struct odd { char bytes[3]; };
struct mixed { long count; double mean; };
struct point { float x, y, z; };
struct big { long items[5]; };
struct __attribute__((packed)) tight { char tag; long value; short more; };

static struct padded pad(struct padded p) { p.value += p.tag; return p; }
static struct odd odd(struct odd o) { o.bytes[2]++; return o; }
static struct mixed mix(struct mixed m) { m.mean /= m.count++; return m; }
static struct point turn(struct point p) { return (struct point){p.y, p.z, p.x}; }
static struct big grow(struct big b) { b.items[4] += b.items[0]; return b; }
static struct tight tighten(struct tight t) { t.value -= t.more; return t; }

static void values(void) {
    struct padded p;
    p.tag = 3, p.value = 4;
    note(pad(pad(p)).value), note(p.value), note(odd((struct odd){{1, 2, -3}}).bytes[2]);
    note_float(mix((struct mixed){4, 10}).mean), note_float(turn((struct point){1, 2, 3}).z);
    struct big b = {{1, 2, 3, 4, 5}}, c = grow(grow(b));
    note(b.items[4]), note(c.items[4]), note(tighten((struct tight){1, 1L << 40, 2}).value);
    union { uint32_t word; uint8_t bytes[4]; float real; } pun = {.real = -1.5f};
    note(pun.word), note(pun.bytes[3]);
}

struct flags { unsigned a : 3; int b : 7; _Bool c : 1; unsigned : 0; long d : 40; };
/* clang keeps this run in one integer of more than 128 bits. */
struct __attribute__((packed)) run { int a : 21; unsigned b : 30; long c : 50; int d : 19; unsigned long e : 61; };

static void bit_fields(void) {
    struct flags *f = malloc(sizeof *f);
    struct run *r = malloc(sizeof *r);
    f->b = -5, r->c = -77;
    note(f->b), note(r->c);
    for (int i = 0; i < 20; i++) {
        long x = (long)((unsigned long)draw(1 << 30) << 34 | draw(1 << 30));
        f->a = x, f->b = x >> 3, f->c = x & 8, f->d = x;
        r->a = x, r->b = ~x, r->c = x >> 2, r->d = x >> 40, r->e = x;
        f->a++, r->b += 9;
        note(f->a), note(f->b), note(f->c), note(f->d);
        note(r->a), note(r->b), note(r->c), note(r->d), note(r->e);
    }
    free(f), free(r);
}

static struct link { struct link *next; const char *name; } ring[2] = {{&ring[1], "één"}, {ring, "t\"w\\o\n" + 1}};
static int grid[3][4] = {[1] = {5, 6}, [2][3] = 7}, sparse[1000] = {1, [900] = 2};
static int *inside = &grid[1][1], *end = sparse + 1000;
static uintptr_t tagged = (uintptr_t)&ring[1] + 1;
static struct run preset = {-1, 2, -3, 4, 5};
static struct { int count; short items[]; } flexible = {2, {8, 9}};
static long double precise = 1.5L;
static __int128 huge = -((__int128)5 << 70);
static int größe = 3;

static void variables(void) {
    static int calls = 10;
    note(calls++), note(größe), note_text(ring[1].next->name), note_text(ring->next->name);
    note(*inside), note(grid[2][3]), note(end[-100]), note(end - sparse), note(flexible.items[1]);
    note((struct link *)(tagged & ~(uintptr_t)1) == ring + 1), note((uintptr_t)&grid[1] % 4);
    note((char *)&ring[1].name - offsetof(struct link, name) == (char *)ring->next);
    note(preset.a), note(preset.c), note(preset.e), note(huge >> 68), note(L"wide"[2]);
    union { long double real; unsigned long digits; } copy = {precise};
    note(copy.digits);
}

void run(void) {
    values(), bit_fields(), variables(), variables();
}
