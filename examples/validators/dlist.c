// A validator that asserts that a doubly linked list is whole.
#include <assert.h>
#include <stddef.h>

struct node {
    struct node *prev, *next;
};

struct list {
    struct node *head, *tail;
    size_t count;
};

// The back links also rule out a cycle: the first node to come again has another node before it.
void list_assert(const struct list *list) {
    assert(list != NULL);
    const struct node *prev = NULL;
    size_t count = 0;
    for (const struct node *n = list->head; n != NULL; n = n->next) {
        assert(n->prev == prev);
        prev = n;
        count++;
    }
    assert(list->tail == prev);
    assert(list->count == count);
}
