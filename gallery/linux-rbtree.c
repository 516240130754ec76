// Timers in Linux's red-black tree, earliest first.
#include <linux/rbtree.h>

struct timer {
    int due;
    struct rb_node node;
};

bool earlier(struct rb_node *a, const struct rb_node *b) {
    return rb_entry(a, struct timer, node)->due < rb_entry(b, struct timer, node)->due;
}
