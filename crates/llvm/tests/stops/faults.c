#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; int key; unsigned seen : 1, red : 1; };
static int sink, most = INT_MAX, least = INT_MIN, zero, table[4];

void null_read(void) {
    struct node *n = NULL;
    sink = n->key; // it reads through a null pointer
}

static void set_key(struct node *n);
void null_write_in_a_callee(void) {
    set_key(NULL);
}
static void set_key(struct node *n) {
    n->key = 1; // it writes through a null pointer
}

void past_a_block(void) {
    int *items = malloc(3 * sizeof *items);
    for (int i = 0; i <= 3; i++)
        items[i] = i; // it writes outside an object
}

void before_a_global(void) {
    sink = table[zero - 1]; // it reads outside an object
}

void far_past_a_local(void) {
    char text[4] = "", other[4] = "";
    sink = text[most] + other[0]; // it reads outside an object
}

void past_an_array_of_variable_length(void) {
    int items[zero + 2];
    items[2] = 0; // it writes outside an object
}

void past_a_block_in_the_library(void) {
    char *copy = malloc(strlen("text"));
    strcpy(copy, "text"); // it writes outside an object
}

void freed(void) {
    struct node *n = calloc(1, sizeof *n);
    free(n);
    sink = n->key; // it reads memory that was freed
}

void moved_by_realloc(void) {
    char *old = malloc(1);
    sink = !realloc(old, 2);
    *old = 0; // it writes memory that was freed
}

static int *leak(void) { int local = 1, *address = &local; return address; }
void expired(void) {
    sink = *leak(); // it reads a variable of a call that has returned
}

void uninitialised_local(void) {
    int flag;
    if (zero)
        flag = 1;
    if (flag) // it depends on a value that was never initialised
        sink = 1;
}

void uninitialised_in_a_later_round(void) {
    for (int round = 0; round < 2; round++) {
        int found;
        if (round == 0)
            found = 1;
        table[found] = 1; // it depends on a value that was never initialised
    }
}

void uninitialised_array_in_a_later_round(void) {
    for (int round = 0; round < 2; round++) {
        int found[2];
        found[round] = 1;
        table[found[0]] = 1; // it depends on a value that was never initialised
    }
}

void uninitialised_member(void) {
    struct node *n = malloc(sizeof *n), copy;
    n->key = 1;
    copy = *n;
    sink = copy.next->key; // it depends on a value that was never initialised
}

void uninitialised_bit_field(void) {
    struct node n;
    n.seen = 1;
    if (n.seen)
        sink = 1;
    if (n.red) // it depends on a value that was never initialised
        sink = 2;
}

static int no_result(void) { if (zero) return 1; }
void missing_result(void) {
    if (no_result()) // it depends on a value that was never initialised
        sink = 1;
}

void free_of_a_local(void) {
    int local;
    free(&local); // it frees what is not the start of an allocated block
}

void free_of_a_member(void) {
    struct node *n = malloc(sizeof *n);
    free(&n->key); // it frees what is not the start of an allocated block
}

void double_free(void) {
    void *block = malloc(0);
    free(block);
    free(block); // it frees a block twice
}

void overflowing_sum(void) {
    sink = (int)((unsigned)most + 1);
    sink = most + 1; // a signed integer overflows
}

void overflowing_product_that_is_unused(void) {
    long wide = (long)most * most;
    wide * 4; // a signed integer overflows
}

void overflowing_negation(void) {
    sink = -least; // a signed integer overflows
}

void overflowing_abs(void) {
    sink = abs(least); // a signed integer overflows
}

void overflowing_quotient(void) {
    sink = least / (zero - 1); // a signed integer overflows
}

void division_by_zero(void) {
    sink = 1U % zero; // it divides by zero
}

void long_shift(void) {
    sink = 1 << (zero + 32); // it shifts by more bits than the value has
}

void write_to_a_literal(void) {
    char *text = "text";
    text[0] = 'T'; // it writes a constant
}

void null_function(void) {
    void (*function)(void) = NULL;
    function(); // it calls a pointer to no function
}

static void take_two(int first, ...);
void missing_argument(void) {
    take_two(0, 1);
}
static void take_two(int first, ...) {
    va_list args;
    va_start(args, first);
    sink = va_arg(args, int);
    sink = va_arg(args, int); // it reads outside an object
}

void assertion(void) {
    assert(most > 0);
    assert(zero); // an assertion fails
}

void aborts(void) {
    abort(); // the program calls abort
}

void exits(void) {
    exit(0); // the program calls exit
}

void traps(void) {
    __builtin_trap(); // the program traps
}

void reaches_the_unreachable(void) {
    __builtin_unreachable(); // code that is marked unreachable is reached
}

void fortified(void) {
    char text[8];
    __builtin___memset_chk(text, 0, 5 + zero, 4); // a buffer overflows
}

void deadlock(void) {
    pthread_mutex_t lock;
    pthread_mutex_init(&lock, NULL);
    pthread_mutex_lock(&lock);
    pthread_mutex_lock(&lock); // the thread waits for a mutex that it holds
}
