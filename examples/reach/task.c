/* A task in the style of Test-Comp. Orders wait in a queue, and one may be cancelled. Cancelling
 * the last of several leaves `tail` stale, so the next order is lost. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void); // NOLINT(bugprone-reserved-identifier)

void reach_error(void) {
    abort();
}

struct order {
    int id;
    struct order *next;
};

static struct order *head, *tail, *cancelled;

static void append(int id) {
    struct order *order = malloc(sizeof *order);
    order->id = id;
    order->next = NULL;
    if (head)
        tail->next = order;
    else
        head = order;
    tail = order;
}

static int cancel(int id) {
    for (struct order **link = &head; *link; link = &(*link)->next) {
        if ((*link)->id == id) {
            cancelled = *link;
            *link = cancelled->next;
            return 1;
        }
    }
    return 0;
}

int main(void) {
    int count = 0;
    while (count < 5 && __VERIFIER_nondet_int()) {
        append(__VERIFIER_nondet_int());
        count++;
    }
    count -= cancel(4711);
    append(0);
    for (struct order *order = head; order; order = order->next)
        count--;
    if (count != -1)
        reach_error();
    return 0;
}
