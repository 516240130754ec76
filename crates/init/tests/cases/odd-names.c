// Names that are keywords in a shape file, and names beyond ASCII.
struct in {
    struct in *next;
    int own, größe;
};
struct set {
    struct in *null;
};

void check(struct set *call, int let) { (void)call, (void)let; }
void push(struct set *before, struct in *nœud) {
    nœud->next = before->null;
    before->null = nœud;
}
int zähle(const struct set *s) { return s->null != 0; }
int bool_(const struct set *, long double precise) { return precise > 0; }
