// Two structures in one file: trees with a fixed and with a growing array of children.
#include <stdlib.h>

struct quad {
    struct quad *kids[4];
};
struct folder {
    struct folder **children;
    int child_count;
};

int quad_count(const struct quad *q) {
    int n = q != NULL;
    for (int i = 0; q && i < 4; i++)
        n += quad_count(q->kids[i]);
    return n;
}

void folder_free(struct folder *f) {
    if (!f)
        return;
    for (int i = 0; i < f->child_count; i++)
        folder_free(f->children[i]);
    if (f->child_count)
        free(f->children);
    free(f);
}
