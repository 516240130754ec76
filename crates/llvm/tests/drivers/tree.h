/* Random calls on a tree of keys, whose shape is noted as it goes. */
#include "note.h"

static void note_tree(const struct node *n) {
    note(n ? n->key : -1);
    if (n) note_tree(n->left), note_tree(n->right);
}

void run(void) {
    struct tree t;
    NAME(init)(&t);
    for (int step = 0; step < 400; step++) {
        int key = draw(40);
        note(NAME(contains)(&t, key));
        if (draw(3)) NAME(insert)(&t, key); else NAME(remove)(&t, key);
        if (step % 20 == 0) note_tree(t.root);
    }
}
