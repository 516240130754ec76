/* Jumps, calls of every kind, arrays of variable length, and one thread's atomics. */
#include <alloca.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>

#include "note.h"

static int classify(long x) {
    switch (x) {
    case -1: return 10;
    case 0: x += 5;
    case 1L << 40: return x > 5;
    case 100 ... 900: return 20;
    default: switch ((unsigned char)x) { case 200: return 30; }
    }
    return x ?: 4;
}

static int interpret(const char *code) {
    static void *const actions[] = {&&stop, &&add, &&twice};
    int total = 0;
    goto *actions[*code++];
add: total++; goto *actions[*code++];
twice: total *= 2; goto *actions[*code++];
stop: return total;
}

struct small { int a; float b; long c; };
struct large { long items[3]; };
struct aligned { _Alignas(16) long items[4]; };

static void walk(const char *kinds, va_list args) {
    for (; *kinds; kinds++) switch (*kinds) {
        case 'i': note(va_arg(args, int)); break;
        case 'd': note_float(va_arg(args, double)); break;
        case 't': note_text(va_arg(args, char *)); break;
        case 's': note(va_arg(args, struct small).c); break;
        case 'l': note(va_arg(args, struct large).items[2]); break;
        case 'a': note(va_arg(args, struct aligned).items[1]); break;
    }
}

static void variadic(const char *kinds, ...) {
    va_list args, again;
    va_start(args, kinds);
    va_copy(again, args);
    walk(kinds, args), walk(kinds, again);
    va_end(args), va_end(again);
}

static int old_style();
static int old_style(a, b) char a; long b; { return a + b; }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int (*choose(int which))(int) { return which ? fibonacci : 0; }
inline int doubled(int x) { return 2 * x; }
extern int doubled(int);
static inline __attribute__((always_inline)) int forced(int x) { return x && x - 1 ? x : 9; }
static void leave(int *x) { note(*x); }

static int started;
__attribute__((constructor(300))) static void second(void) { started = started * 10 + 2; }
__attribute__((constructor)) static void third(void) { started = started * 10 + 3; }
__attribute__((constructor(200))) static void first(void) { started = started * 10 + 1; }

static void arrays(int n) {
    int square[n][n + 1], *more = alloca(n * sizeof *more);
    for (int i = 0; i < n; i++) {
        char row[i + 1];
        row[i] = more[i] = square[i][n] = i * i;
        note(row[i] + sizeof row);
    }
    note(sizeof square), note(square[n - 1][n] + more[1]);
}

static void atomics(void) {
    static _Thread_local int own = 4;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    atomic_int counter = 5;
    int expected = 0, *pointer = 0;
    unsigned char small = 250;
    note(counter++), note(atomic_fetch_sub(&counter, 2)), note(atomic_exchange(&counter, 9));
    note(atomic_compare_exchange_strong(&counter, &expected, 1)), note(expected);
    note(atomic_compare_exchange_strong(&counter, &expected, 1)), counter *= 6, note(counter + 0);
    note(__sync_add_and_fetch(&small, 10)), note(__atomic_nand_fetch(&small, 6, __ATOMIC_RELAXED));
    note(__sync_bool_compare_and_swap(&pointer, 0, &own)), note(++*pointer);
    atomic_thread_fence(memory_order_seq_cst);
    __asm__ volatile("" ::: "memory");
    __asm__("" : "+r"(expected));
    note(expected), note(pthread_mutex_lock(&lock)), note(pthread_mutex_trylock(&lock));
    note(pthread_mutex_unlock(&lock)), note(pthread_mutex_destroy(&lock));
}

void run(void) {
    const long samples[] = {-1, 0, 1L << 40, 500, 200 + 1024, 7};
    for (int i = 0; i < 6; i++) {
        __attribute__((cleanup(leave))) int guard = i;
        if (i == 4) continue;
        note(classify(samples[i])), note(forced(i));
        variadic("id", i, 0.5f);
    }
    variadic("");
    variadic("tslia" "iiiiddddddddd", "text", (struct small){1, 2, 3}, (struct large){{4, 5, 6}}, 'c',
             (struct aligned){{7, 8}}, 1, 2, 3, 4, 1., 2., 3., 4., 5., 6., 7., 8., 9.);
    note(interpret("\1\2\1\2")), note(old_style(-3, 5L)), note(choose(1)(12)), note(!choose(0));
    note(doubled(4)), note(started), arrays(5), atomics();
}
