// A queue of tasks on an intrusive circular list. The caller owns the tasks.
#include <stddef.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// An empty list is a head that points to itself both ways.
struct list_head {
    struct list_head *next, *prev;
};

struct task {
    int id;
    struct list_head link;
};

static void link_between(struct list_head *link, struct list_head *prev, struct list_head *next) {
    link->next = next;
    link->prev = prev;
    prev->next = link;
    next->prev = link;
}

void queue_init(struct list_head *queue) {
    queue->next = queue;
    queue->prev = queue;
}

void queue_push(struct list_head *queue, struct task *task) {
    link_between(&task->link, queue->prev, queue);
}

// Takes a task off whichever queue holds it.
void queue_cancel(struct task *task) {
    task->link.prev->next = task->link.next;
    task->link.next->prev = task->link.prev;
}

// Takes off the oldest task, or returns null if there is none.
struct task *queue_pop(struct list_head *queue) {
    if (queue->next == queue)
        return NULL;
    struct task *task = container_of(queue->next, struct task, link);
    queue_cancel(task);
    return task;
}

// Moves every task of `other` to the end of `queue`.
void queue_splice(struct list_head *queue, struct list_head *other) {
    if (other->next == other)
        return;
    other->next->prev = queue->prev;
    queue->prev->next = other->next;
    other->prev->next = queue;
    queue->prev = other->prev;
    queue_init(other);
}

size_t queue_length(const struct list_head *queue) {
    size_t length = 0;
    for (const struct list_head *link = queue->next; link != queue; link = link->next)
        length++;
    return length;
}
