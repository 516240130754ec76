#include <stdlib.h>

static struct cell {
    struct cell *next;
    int value;
} *top;

void push(int value) {
    struct cell *c = malloc(sizeof *c);
    *c = (struct cell){top, value};
    top = c;
}

void pause_here(void) {
    __asm__("nop");
}
