#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

static int sink, zero;
static jmp_buf back;
extern int elsewhere;
int undefined(void);

void assembly(void) {
    if (zero)
        __asm__("nop");
    __asm__("nop"); // not modelled: inline assembly
}

void assembly_that_jumps(void) {
    __asm__ goto("nop" :::: end); // not modelled: inline assembly
end:;
}

void wide_product(void) {
    __int128 x = sink, copy = x;
    sink = copy * copy >> 64; // not modelled: arithmetic on 128-bit integers
}

void long_double(void) {
    long double x = 1, copy = x;
    sink = copy > 0; // not modelled: arithmetic on long double
}

void vectors(void) {
    int __attribute__((vector_size(16))) x = {1, 2, 3, 4};
    x += x; // not modelled: a vector operation
}

void vector_elements(void) {
    int __attribute__((vector_size(16))) x = {1, 2, 3, 4};
    sink = x[zero]; // not modelled: a vector operation
}

void set_jump(void) {
    sink = setjmp(back); // not modelled: setjmp
}

void long_jump(void) {
    longjmp(back, 1); // not modelled: longjmp
}

void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, NULL, NULL); // not modelled: the creation of a thread
}

void no_body(void) {
    undefined(); // not modelled: a call of `undefined`, whose body is in none of the sources
}

void no_definition(void) {
    sink = elsewhere; // not modelled: the variable `elsewhere`
}

void inexact_mathematics(void) {
    sink = sin(zero); // not modelled: a call of `sin`
}

void formatted_float(void) {
    char text[32];
    snprintf(text, sizeof text, "%f", 0.5); // not modelled: the formatting of anything but
}

void return_address(void) {
    sink = !__builtin_return_address(0); // not modelled: the intrinsic `llvm.returnaddress
}
