/* Builds a little of everything, and then aborts in `stop`. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define WIDTH (2 * HALF)
#define HALF 2

struct link {
    struct link *next, *prev;
};

struct item {
    long key;
    char *name;
    struct link link;
    unsigned low : 3, high : 5;
};

typedef struct node {
    struct node *next;
    int key;
} node_t;

struct table {
    node_t **buckets;
    int width;
};

enum color { RED, BLACK = 7 };

struct link items = {&items, &items};
static struct table *table;
enum color color = BLACK;
const int limit = 12;
__thread node_t *mine;
/* Every other block is freed, into each kind of bin, by this thread and by another. */
void *blocks[2][120];

static void *churn(void *into) {
    void **block = into;
    for (int i = 0; i < 120; i++) {
        block[i] = malloc(i < 40 ? 24 : i < 80 ? 200 : 2000);
    }
    for (int i = 0; i < 120; i += 2) {
        free(block[i]);
    }
    return NULL;
}

static node_t *push(node_t *next, int key) {
    node_t *node = malloc(sizeof *node);
    *node = (node_t){next, key};
    return node;
}

__attribute__((noinline)) void stop(struct table *t, int depth) {
    struct table *volatile kept = t;
    if (kept->width == WIDTH && depth != limit && color && mine && table) {
        abort();
    }
}

int main(int argc, char **argv) {
    for (int key = 0; key < 3; key++) {
        struct item *item = malloc(sizeof *item);
        *item = (struct item){key, strdup("some name"), {&items, items.prev}, 5, 17};
        items.prev = items.prev->next = &item->link;
    }
    table = malloc(sizeof *table);
    *table = (struct table){calloc(WIDTH, sizeof(node_t *)), WIDTH};
    for (int key = 0; key < 6; key++) {
        table->buckets[key % WIDTH] = push(table->buckets[key % WIDTH], key);
    }
    mine = push(NULL, 99);
    node_t local = {mine, 42};
    *(node_t *volatile *)&mine = &local;
    pthread_t other;
    pthread_create(&other, NULL, churn, blocks[1]);
    pthread_join(other, NULL);
    churn(blocks[0]);
    stop(table, argc + (argv == NULL));
    return mine->key + (int)(items.next == NULL);
}
