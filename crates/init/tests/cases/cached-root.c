// The cached pointer is not the root.
struct knot { struct knot *kn_left, *kn_right; int key; };
struct top { struct knot *kn_node; };
struct cached { struct top top; struct knot *kn_leftmost; };

int cached_empty(const struct cached *c) { return !c->top.kn_node; }
