#include "circular-list/circular-list.c"
#include "pointer-heap/pointer-heap.c"
#include "note.h"

void run(void) {
    enum { COUNT = 30 };
    struct node nodes[COUNT];
    struct task tasks[COUNT];
    char present[COUNT] = {0};
    struct heap heap;
    struct list_head queue, other;
    heap_init(&heap), queue_init(&queue);
    for (int step = 0; step < 400; step++) {
        int i = draw(COUNT);
        if (present[i] ^= 1) {
            nodes[i].key = tasks[i].id = draw(100);
            heap_insert(&heap, &nodes[i]);
            queue_init(&other), queue_push(&other, &tasks[i]), queue_splice(&queue, &other);
        } else {
            heap_remove(&heap, &nodes[i]), queue_cancel(&tasks[i]);
        }
        note(heap.root ? heap.root - nodes : -1), note(queue_length(&queue));
    }
    for (struct task *task; (task = queue_pop(&queue));) note(task->id);
}
