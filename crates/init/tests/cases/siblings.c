// First children and their siblings, with links to parents.
struct widget {
    struct widget *parent, *first_child, *next_sibling;
};
struct window {
    struct widget *root;
};

void window_add(struct window *w, struct widget *widget) {
    widget->parent = w->root;
    if (w->root) {
        widget->next_sibling = w->root->first_child;
        w->root->first_child = widget;
    } else {
        w->root = widget;
    }
}
