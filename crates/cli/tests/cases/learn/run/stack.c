#include <stdlib.h>

struct cell { struct cell *next; int key; };
struct stack { struct cell *top; int depth; };

void stack_push(struct stack *stack, int key) {
    struct cell *cell = malloc(sizeof *cell);
    *cell = (struct cell){stack->top, key};
    stack->top = cell;
    stack->depth++;
}

int main(void) {
    struct stack stack = {0};
    for (int i = 0; i < 30; i++) stack_push(&stack, i * 7 % 11);
    return 0;
}
