// Disjoint sets of the numbers below a count, with union by rank and path compression.
enum { CAPACITY = 16 };

struct sets {
    int count;
    struct {
        int parent, rank;
    } elements[CAPACITY];
};

void sets_init(struct sets *s, int count) {
    *s = (struct sets){.count = count};
    for (int i = 0; i < count; i++)
        s->elements[i].parent = i;
}

int sets_find(struct sets *s, int x) {
    if (s->elements[x].parent != x)
        s->elements[x].parent = sets_find(s, s->elements[x].parent);
    return s->elements[x].parent;
}

void sets_unite(struct sets *s, int x, int y) {
    int a = sets_find(s, x);
    int b = sets_find(s, y);
    if (a == b)
        return;
    if (s->elements[a].rank < s->elements[b].rank) {
        s->elements[a].parent = b;
    } else {
        s->elements[b].parent = a;
        s->elements[a].rank += s->elements[a].rank == s->elements[b].rank;
    }
}
