/* A GQueue of strings and a GNode tree. Each round builds them afresh, and damages one field. */
#include <glib.h>

enum { COUNT = 30, ROUNDS = 7 };

__attribute__((noinline)) void inspect(GQueue *queue, GNode *tree) {
    __asm__ volatile("" ::"r"(queue), "r"(tree) : "memory");
}

static void damage(int round, GQueue *queue, GNode **nodes) {
    GList *middle = g_queue_peek_nth_link(queue, COUNT / 2);
    switch (round) {
    case 2:
        middle->prev = middle;
        break;
    case 3:
        middle->data = NULL;
        break;
    case 4:
        g_free(middle->data);
        break;
    case 5:
        middle->data = middle->prev->data;
        break;
    case 6:
        nodes[COUNT - 1]->children = nodes[1];
        break;
    case 7:
        nodes[9]->parent = nodes[0];
        break;
    default:
        break;
    }
}

int main(void) {
    for (int round = 1; round <= ROUNDS; round++) {
        GQueue *queue = g_queue_new();
        GNode *nodes[COUNT] = {g_node_new(NULL)};
        for (int i = 1; i < COUNT; i++) {
            g_queue_push_tail(queue, g_strdup_printf("line %d", i));
            nodes[i] = g_node_append_data(nodes[(i - 1) / 3], GINT_TO_POINTER(i));
        }
        damage(round, queue, nodes);
        inspect(queue, nodes[0]);
    }
    return 0;
}
