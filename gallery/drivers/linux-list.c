// Drives Linux's list.
#include "../linux-list.c"
#include "driver.h"

static LIST_HEAD(head);
static struct task *tasks[KEYS];

static void put(int key) {
    tasks[key] = malloc(sizeof(struct task));
    tasks[key]->id = key;
    (draw(2) ? list_add : list_add_tail)(&tasks[key]->link, &head);
}

static void take(int key) {
    struct list_head *link = &tasks[key]->link;
    (draw(2) ? list_del : list_del_init)(link);
    see(link->next == link ? link->prev == link : (long)link->next + 2 * (long)link->prev);
    free(tasks[key]);
}

static void look(int key) {
    LIST_HEAD(front);
    if (present[key]) {
        list_cut_position(&front, &head, &tasks[key]->link);
        list_move_tail(&tasks[key]->link, &head);
    }
    list_splice_init(&front, &head);
    see(list_empty(&front));
    for (struct list_head *link = head.next; link != &head; link = link->next)
        see(list_entry(link, struct task, link)->id);
    for (struct list_head *link = head.prev; link != &head; link = link->prev)
        see(list_entry(link, struct task, link)->id);
}
