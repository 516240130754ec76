#include <stdlib.h>

typedef struct cell {
    struct cell *next;
    int value;
} cell;

void push(cell **top, int value) {
    cell *c = malloc(sizeof *c);
    *c = (cell){*top, value};
    *top = c;
}

int pop(cell **top) {
    cell *c = *top;
    int value = c->value;
    *top = c->next;
    free(c);
    return value;
}
