// Functions that move nodes between rings, or take them from a global.
struct ring { struct ring *next, *prev; };
struct job { int id; struct ring link; };

struct ring *spare_jobs;

static void join(struct ring *a, struct ring *b) { a->next = b; b->prev = a; }
void ring_init(struct ring *head) { head->next = head; head->prev = head; }
void ring_move(struct ring *list, struct ring *head) {
    join(list->prev, list->next);
    join(list, head->next);
    join(head, list);
}
void ring_splice_init(struct ring *list, struct ring *head) {
    if (list->next == list)
        return;
    join(list->prev, head->next);
    join(head, list->next);
    ring_init(list);
}
void ring_splice_tail(struct ring *list, struct ring *head) { ring_splice_init(list, head->prev); }
void ring_del_range(struct ring *begin, struct ring *end) { join(begin->prev, end->next); }
void ring_refill(struct ring *head) { ring_move(spare_jobs, head); }
