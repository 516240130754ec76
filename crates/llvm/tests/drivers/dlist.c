#include "dlist/dlist.c"
#include "note.h"

void run(void) {
    struct list l;
    list_init(&l);
    for (int step = 0; step < 200; step++) {
        struct node *n = list_push_front(&l, step);
        for (int i = draw(9); i > 0 && n->next; i--) n = n->next;
        if (draw(2)) list_move_to_front(&l, n); else list_remove(&l, n);
    }
    for (struct node *n = l.tail; n; n = n->prev) note(n->value);
    list_clear(&l);
}
