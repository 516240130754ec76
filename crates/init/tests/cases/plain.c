// A struct with nothing to walk.
struct counter {
    int hits;
};

void counter_reset(struct counter *c) { c->hits = 0; }
