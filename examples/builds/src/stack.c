// A stack of integers, whose greatest depth the build chooses.
#include <stdbool.h>
#include <stdlib.h>

#ifndef STACK_LIMIT
#define STACK_LIMIT 1024
#endif

struct cell {
    struct cell *next;
    int value;
};

struct stack {
    struct cell *top;
    int depth;
};

bool stack_push(struct stack *s, int value) {
    if (s->depth == STACK_LIMIT)
        return false;
    struct cell *cell = malloc(sizeof *cell);
    if (cell == NULL)
        abort();
    *cell = (struct cell){.next = s->top, .value = value};
    s->top = cell;
    s->depth++;
    return true;
}

// The stack must not be empty.
int stack_pop(struct stack *s) {
    struct cell *cell = s->top;
    int value = cell->value;
    s->top = cell->next;
    s->depth--;
    free(cell);
    return value;
}
