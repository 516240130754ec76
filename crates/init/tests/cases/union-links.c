// Links in a union give only a start.
struct term {
    int kind;
    union { int value; struct { struct term *left, *right; } sum; } u;
};

int term_value(const struct term *t) {
    return t->kind ? term_value(t->u.sum.left) + term_value(t->u.sum.right) : t->u.value;
}
