// A `void *` beside a number is no array.
struct forest { void *root; unsigned long count; };
int forest_empty(const struct forest *f) { return !f->root; }
