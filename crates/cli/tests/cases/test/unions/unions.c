#define FAULT 0
enum kind { LEAF, SUM };
struct term {
    enum kind kind;
    union {
        int value;
        struct { struct term *left, *right; } sum;
    };
};

void negate(struct term *t) {
    if (t->kind == LEAF) {
        t->value = -t->value;
        return;
    }
    negate(t->sum.left);
    if (!FAULT)
        negate(t->sum.right);
}
