// A ring buffer, a stack whose top starts at -1, and a vector of structs.
#include <stdbool.h>
#include <stdlib.h>

struct fifo {
    int *data;
    unsigned head, tail, size;
};
struct stack {
    int items[4];
    int top;
};
struct point {
    int x;
};
struct path {
    struct point *points;
    size_t len, cap;
};

bool fifo_get(struct fifo *f, int *out) {
    if (f->head == f->tail)
        return false;
    *out = f->data[f->head];
    f->head = (f->head + 1) % f->size;
    return true;
}

void fifo_put(struct fifo *f, int value) {
    f->data[f->tail] = value;
    f->tail = (f->tail + 1) % f->size;
}

void stack_init(struct stack *s) { s->top = -1; }
void stack_push(struct stack *s, int value) { s->items[++s->top] = value; }
int stack_pop(struct stack *s) { return s->items[s->top--]; }

void path_append(struct path *p, struct point point) {
    if (p->len == p->cap)
        p->points = realloc(p->points, (p->cap += 2) * sizeof point);
    p->points[p->len++] = point;
}
