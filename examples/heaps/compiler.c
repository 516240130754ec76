// An expression tree of about argv[1] nodes. A rewrite then makes one node its own descendant.
#include <stdlib.h>

enum kind { NUMBER, NAME, NEGATE, ADD, MULTIPLY, CHOOSE };

struct expr {
    enum kind kind;
    union {
        long number;
        const char *name;
        struct expr *operand[3];
    };
};

struct function {
    const char *name;
    struct expr *body;
};

struct function current = {"main", NULL};

static struct expr *parse(long nodes) {
    static long serial;
    struct expr *e = calloc(1, sizeof *e);
    int operands = nodes < 3 ? (int)nodes - 1 : nodes % 7 == 0 ? 3 : 2;
    static const enum kind kinds[] = {NUMBER, NEGATE, ADD, CHOOSE};
    e->kind = operands == 2 && nodes % 2 ? MULTIPLY : kinds[operands];
    if (operands == 0) {
        e->number = ++serial;
    }
    for (int i = 0; i < operands; i++) {
        e->operand[i] = parse((nodes - 1 + i) / operands);
    }
    return e;
}

// Each digit of the path picks an operand.
static struct expr *descend(const char *path) {
    struct expr *e = current.body;
    for (; *path; path++) {
        e = e->operand[*path - '0'];
        if (!e) {
            abort();
        }
    }
    return e;
}

void emit(void) {}

int main(int argc, char **argv) {
    current.body = parse(argc > 1 ? strtol(argv[1], NULL, 10) : 5000);
    descend("01010")->operand[1] = descend("01");
    emit();
    return 0;
}
