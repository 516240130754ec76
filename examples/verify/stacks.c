// A linked stack, and a queue made of two.
#include <stddef.h>
#include <stdlib.h>

#ifndef DEPTH
#define DEPTH size_t
#endif

struct cell {
    struct cell *next;
    int value;
};

struct stack {
    struct cell *top;
    DEPTH depth;
};

struct queue {
    struct stack front, back;
};

static void put(struct stack *s, struct cell *c) {
    c->next = s->top;
    s->top = c;
    s->depth++;
}

static struct cell *take(struct stack *s) {
    struct cell *c = s->top;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers see to it that there is a cell.
    s->top = c->next;
    s->depth--;
    return c;
}

void stack_init(struct stack *s) {
    *s = (struct stack){0};
}

void stack_push(struct stack *s, int value) {
    struct cell *c = malloc(sizeof *c);
    if (c == NULL)
        abort();
    c->value = value;
    put(s, c);
}

// The stack is not empty.
int stack_pop(struct stack *s) {
    struct cell *c = take(s);
    int value = c->value;
    free(c);
    return value;
}

void queue_init(struct queue *q) {
    stack_init(&q->front);
    stack_init(&q->back);
}

void queue_add(struct queue *q, int value) {
    stack_push(&q->back, value);
}

// The queue is not empty.
int queue_remove(struct queue *q) {
    if (q->front.top == NULL)
        while (q->back.top != NULL)
            put(&q->front, take(&q->back));
    return stack_pop(&q->front);
}
