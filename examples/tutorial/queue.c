// A queue of integers, from which an item can also be withdrawn. It has one bug.
#include <stdbool.h>
#include <stdlib.h>

struct item {
    struct item *next;
    int value;
};

struct queue {
    struct item *head, *tail;
};

void queue_init(struct queue *q) {
    q->head = NULL;
    q->tail = NULL;
}

void queue_append(struct queue *q, int value) {
    struct item *item = calloc(1, sizeof *item);
    if (item == NULL)
        abort();
    item->value = value;
    if (q->head == NULL)
        q->head = item;
    else
        q->tail->next = item;
    q->tail = item;
}

// Removes the first item that has this value, and says whether there was one.
bool queue_remove(struct queue *q, int value) {
    struct item *before = NULL;
    struct item *item = q->head;
    while (item != NULL && item->value != value) {
        before = item;
        item = item->next;
    }
    if (item == NULL)
        return false;

    if (before == NULL)
        q->head = item->next;
    else
        before->next = item->next;
    if (item == q->tail)
        q->tail = NULL;
    free(item);
    return true;
}
