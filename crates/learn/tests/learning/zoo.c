// Builds many structures of each size on the command line, and calls `built` after each size.
// Every global without `static` is the root of one.

#include <bsd/sys/queue.h>
#include <bsd/sys/tree.h>
#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#define NEW(pointer) ((pointer) = calloc(1, sizeof *(pointer)))
enum { LANES = 6, FAN = 4 };

static uint32_t state = 1;
static int below(int bound) {
    state = state * 1664525 + 1013904223;
    return (int)((state >> 8) % (uint32_t)bound);
}

// Zeroed, with junk in the slack that `malloc` adds.
static void *room_for(size_t bytes) {
    unsigned char *block = malloc(bytes);
    for (size_t i = 0, usable = malloc_usable_size(block); i < usable; i++) {
        block[i] = i < bytes ? 0 : 0xab;
    }
    return block;
}

// Distinct for each `i`, and in no order.
static int key_of(int i) { return (int)(((uint32_t)i * 2654435761U) >> 4); }

struct cell {
    int key;
    struct cell *next;
};
struct queue {
    struct cell *head, *tail;
    int count;
} * sorted_queue;
struct cell *lasso;

static void build_cells(int size) {
    struct cell **end = &NEW(sorted_queue)->head;
    for (int i = 0, key = 0; i < size; i++, end = &(*end)->next) {
        sorted_queue->tail = NEW(*end);
        (*end)->key = key += below(4);
        sorted_queue->count++;
    }
    struct cell *knot = lasso = NULL;
    end = &lasso;
    for (int i = 0; i < size; i++, end = &(*end)->next) {
        NEW(*end)->key = key_of(i);
        knot = i <= size / 3 ? *end : knot;
    }
    *end = knot;
}

struct duo {
    struct duo *prev, *next;
    int key;
};
struct duo *ring, *utlist;
struct deque {
    struct duo *sentinel;
    long length;
} * sentinel_ring;

static void build_duos(int size) {
    struct duo *node = NULL;
    ring = utlist = NULL;
    NEW(sentinel_ring)->length = size;
    NEW(node);
    CDL_APPEND(sentinel_ring->sentinel, node);
    for (int i = 0; i < size; i++) {
        NEW(node)->key = key_of(i);
        CDL_APPEND(ring, node);
        NEW(node)->key = key_of(i);
        DL_APPEND(utlist, node);
        NEW(node)->key = key_of(i);
        CDL_APPEND(sentinel_ring->sentinel, node);
    }
}

struct hook {
    struct hook *next, *prev;
};
struct task {
    long id;
    struct hook hook;
    struct runqueue *owner;
};
struct runqueue {
    int count;
    struct hook tasks;
} * intrusive;

static void build_intrusive(int size) {
    struct hook *head = &NEW(intrusive)->tasks;
    *head = (struct hook){head, head};
    for (; intrusive->count < size; intrusive->count++) {
        struct task *task = NULL;
        *NEW(task) = (struct task){key_of(intrusive->count), {head, head->prev}, intrusive};
        head->prev = head->prev->next = &task->hook;
    }
}

struct word {
    int key;
    struct word *next, *head;
};
struct line {
    struct line *next;
    struct word *words;
    int length;
};
struct page {
    struct line *lines;
    int count;
} * list_of_lists;

static void build_page(int size) {
    struct line **end = &NEW(list_of_lists)->lines;
    for (int left = size; left > 0; end = &(*end)->next) {
        struct line *line = NEW(*end);
        list_of_lists->count++;
        line->length = below(left < 6 ? left : 6);
        left -= 1 + line->length;
        struct word **last = &line->words;
        for (int i = 0; i < line->length; i++, last = &(*last)->next) {
            NEW(*last)->key = below(1000);
            (*last)->head = line->words;
        }
    }
}

struct entry {
    unsigned hash;
    struct entry *next, **pprev;
};
struct table {
    struct entry **buckets;
    unsigned width, count;
} * buckets;

static void build_table(int size) {
    NEW(buckets)->width = 3 + size / 3;
    buckets->buckets = room_for(buckets->width * sizeof(struct entry *));
    for (; buckets->count < (unsigned)size; buckets->count++) {
        unsigned hash = below(1 << 20);
        struct entry **slot = &buckets->buckets[hash % buckets->width];
        struct entry *entry = NULL;
        *NEW(entry) = (struct entry){hash, *slot, slot};
        if (*slot) {
            (*slot)->pprev = &entry->next;
        }
        *slot = entry;
    }
}

struct avl {
    struct avl *left, *right, *parent;
    int key, height, size;
} * avl;

// Of about the least height that `size` nodes allow, and as lopsided as chance makes it.
static struct avl *build_avl(int from, int size, struct avl *parent) {
    struct avl *node = NULL;
    if (size == 0) {
        return NULL;
    }
    int left = (size - below(2)) / 2;
    *NEW(node) = (struct avl){.parent = parent, .key = 3 * (from + left), .size = size};
    node->left = build_avl(from, left, node);
    node->right = build_avl(from + left + 1, size - left - 1, node);
    node->height =
        1 + MAX(node->left ? node->left->height : 0, node->right ? node->right->height : 0);
    return node;
}

struct leaf {
    int key;
    struct leaf *child[2], *next, *prev;
};
struct index {
    struct leaf *root, *first;
    int count;
} * threaded;

static void build_threaded(int size) {
    for (NEW(threaded); threaded->count < size; threaded->count++) {
        struct leaf *node = NULL;
        struct leaf **slot = &threaded->root;
        NEW(node)->key = key_of(threaded->count + size);
        for (; *slot; slot = &(*slot)->child[node->key > (*slot)->key]) {
            *(node->key > (*slot)->key ? &node->prev : &node->next) = *slot;
        }
        *slot = *(node->prev ? &node->prev->next : &threaded->first) = node;
        if (node->next) {
            node->next->prev = node;
        }
    }
}

struct twig {
    struct twig *left, *right;
    int priority;
};
struct heap {
    struct twig *root, *nil;
    int count;
} * sentinel_heap;

static struct twig *build_twigs(int size, int least) {
    struct twig *node = NULL;
    if (size == 0) {
        return sentinel_heap->nil;
    }
    int left = below(size);
    NEW(node)->priority = least + below(5);
    node->left = build_twigs(left, node->priority);
    node->right = build_twigs(size - left - 1, node->priority);
    return node;
}

struct folder {
    struct folder *parent, **children;
    int count, depth;
} * nary;

static struct folder *build_folder(int size, struct folder *parent) {
    struct folder *node = NULL;
    *NEW(node) = (struct folder){.parent = parent, .depth = parent ? parent->depth + 1 : 0};
    node->count = size <= 1 ? 0 : 1 + below(MIN(size - 1, FAN));
    node->children = node->count ? room_for(node->count * sizeof(struct folder *)) : NULL;
    for (int i = 0; i < node->count; i++) {
        node->children[i] = build_folder((size - 1 + i) / node->count, node);
    }
    return node;
}

struct tower {
    int key, level;
    struct tower *forward[];
};
struct skiplist {
    struct tower *header;
    int length;
} * skiplist;

static void build_skiplist(int size) {
    struct tower *last[LANES];
    NEW(skiplist)->length = size;
    for (int i = 0; i <= size; i++) {
        int level = i == 0 ? LANES : 1;
        while (level < LANES && below(2)) {
            level++;
        }
        struct tower *node = room_for(sizeof *node + level * sizeof(struct tower *));
        node->key = i == 0 ? 0 : 3 * i + below(3) - 20;
        node->level = level;
        for (int lane = 0; lane < level; lane++) {
            *(i == 0 ? &skiplist->header : &last[lane]->forward[lane]) = node;
            last[lane] = node;
        }
    }
}

struct job {
    int key;
    TAILQ_ENTRY(job) link;
};
struct pipe {
    int key;
    LIST_ENTRY(pipe) link;
};
struct note {
    int key;
    STAILQ_ENTRY(note) link;
};
struct red {
    RB_ENTRY(red) link;
    int key;
};
struct splayed {
    int key;
    SPLAY_ENTRY(splayed) link;
};
TAILQ_HEAD(jobs, job) * bsd_tailq;
LIST_HEAD(pipes, pipe) * bsd_list;
STAILQ_HEAD(notes, note) * bsd_stailq;
RB_HEAD(reds, red) * bsd_rb;
SPLAY_HEAD(splays, splayed) * bsd_splay;
static int red_order(struct red *one, struct red *other) { return one->key - other->key; }
static int splay_order(struct splayed *one, struct splayed *other) { return one->key - other->key; }
RB_GENERATE(reds, red, link, red_order)
SPLAY_PROTOTYPE(splays, splayed, link, splay_order)
SPLAY_GENERATE(splays, splayed, link, splay_order)

static void build_bsd(int size) {
    NEW(bsd_tailq), NEW(bsd_list), NEW(bsd_stailq), NEW(bsd_rb), NEW(bsd_splay);
    TAILQ_INIT(bsd_tailq);
    STAILQ_INIT(bsd_stailq);
    for (int i = 0; i < size; i++) {
        struct job *job = NULL;
        struct pipe *pipe = NULL;
        struct note *note = NULL;
        struct red *red = NULL;
        struct splayed *splayed = NULL;
        NEW(job), NEW(pipe), NEW(note), NEW(red), NEW(splayed);
        job->key = pipe->key = note->key = red->key = splayed->key = key_of(i + size);
        TAILQ_INSERT_TAIL(bsd_tailq, job, link);
        LIST_INSERT_HEAD(bsd_list, pipe, link);
        STAILQ_INSERT_TAIL(bsd_stailq, note, link);
        RB_INSERT(reds, bsd_rb, red);
        SPLAY_INSERT(splays, bsd_splay, splayed);
    }
}

struct user {
    int id;
    UT_hash_handle hh;
} * uthash;

static void build_uthash(int size) {
    uthash = NULL;
    for (int i = 0; i < size; i++) {
        struct user *user = NULL;
        NEW(user)->id = key_of(i + size);
        HASH_ADD_INT(uthash, id, user);
    }
}

GQueue *glib_queue;
GNode *glib_node;

static void build_glib(int size) {
    GNode **nodes = calloc(size + 1, sizeof(GNode *));
    glib_queue = g_queue_new();
    glib_node = NULL;
    for (int i = 0; i < size; i++) {
        g_queue_push_tail(glib_queue, GINT_TO_POINTER(1 + below(1000)));
        nodes[i] = g_node_new(GINT_TO_POINTER(1 + below(1000)));
        glib_node = i == 0 ? nodes[0] : g_node_get_root(g_node_prepend(nodes[below(i)], nodes[i]));
    }
    free(nodes);
}

void built(void) {}

int main(int count, char **sizes) {
    for (int i = 1; i < count; i++) {
        int size = (int)strtol(sizes[i], NULL, 10);
        build_cells(size), build_duos(size), build_intrusive(size), build_page(size);
        build_table(size), build_threaded(size), build_skiplist(size);
        build_bsd(size), build_uthash(size), build_glib(size);
        avl = build_avl(0, size, NULL);
        nary = build_folder(size, NULL);
        NEW(sentinel_heap)->count = size;
        NEW(sentinel_heap->nil);
        sentinel_heap->root = build_twigs(size, 0);
        built();
    }
    return 0;
}
