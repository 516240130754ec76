// Drives uthash.
#include "../uthash.c"
#include "driver.h"

static struct user *head;

static void put(int key) {
    struct user *u = malloc(sizeof *u);
    u->id = key;
    HASH_ADD_INT(head, id, u);
}

static void take(int key) {
    struct user *u = find(head, key);
    HASH_DEL(head, u);
    free(u);
}

static void look(int key) {
    see(find(head, key) != NULL);
    see(HASH_COUNT(head));
    for (struct user *u = head; u; u = u->hh.next)
        see(u->id);
}
