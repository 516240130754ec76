// Builds the heap that argv[1] names, and stops in `ready`.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#define NEW(type) ((type *)calloc(1, sizeof(type)))

struct dnode {
    int key;
    struct dnode *prev, *next;
} *chain;

struct list_head {
    struct list_head *next, *prev;
} tasks;

struct task {
    long pid;
    struct list_head all;
    const char *name;
    long state;
};

struct job {
    int id;
    TAILQ_ENTRY(job) link;
};
TAILQ_HEAD(jobs, job) queue;

struct rb {
    int key;
    struct rb *parent, *left, *right;
} nil, *tree;

struct packed {
    uintptr_t parent_color;
    struct packed *right, *left;
} *kernel_tree;

struct timer {
    long deadline;
    struct packed node;
};

struct dom {
    struct dom *parent, *child, *sibling;
} *document;

struct call {
    long count;
    struct call **args;
} *syntax;

struct cached {
    struct cached *chain, *older, *newer;
    long key;
} *slots[8], *newest;

struct gate {
    struct gate *low, *high;
} *circuit;

struct cell {
    long value;
    struct cell *next;
} pool[100], *pooled;

struct note {
    char *text;
    char title[48];
    double *weights;
} *note;

static void make_chain(int length) {
    for (int key = length; key > 0; key--) {
        struct dnode *node = NEW(struct dnode);
        *node = (struct dnode){key, NULL, chain};
        if (chain) chain->prev = node;
        chain = node;
    }
}

static void make_rings(void) {
    tasks = (struct list_head){&tasks, &tasks};
    TAILQ_INIT(&queue);
    for (int id = 1; id <= 4; id++) {
        struct task *task = NEW(struct task);
        *task = (struct task){id, {&tasks, tasks.prev}, "worker", 0};
        tasks.prev = tasks.prev->next = &task->all;
        struct job *job = NEW(struct job);
        job->id = id;
        TAILQ_INSERT_TAIL(&queue, job, link);
    }
}

static struct rb *make_rb(int from, int to, struct rb *parent) {
    if (from >= to) return &nil;
    struct rb *node = NEW(struct rb);
    int key = (from + to) / 2;
    *node = (struct rb){key, parent, make_rb(from, key, node), make_rb(key + 1, to, node)};
    return node;
}

static struct packed *make_packed(int height, struct packed *parent) {
    if (height == 0) return NULL;
    struct packed *node = &NEW(struct timer)->node;
    node->parent_color = (uintptr_t)parent | (height & 1);
    node->left = make_packed(height - 1, node);
    node->right = make_packed(height - 1, node);
    return node;
}

static struct dom *make_dom(int height, struct dom *parent) {
    struct dom *node = NEW(struct dom);
    node->parent = parent;
    for (int i = 0; height > 0 && i < 3; i++) {
        struct dom *child = make_dom(height - 1, node);
        child->sibling = node->child;
        node->child = child;
    }
    return node;
}

static struct call *make_call(int height) {
    struct call *node = NEW(struct call);
    node->count = height ? 3 : 0;
    node->args = height ? calloc(3, sizeof *node->args) : NULL;
    for (int i = 0; i < node->count; i++) node->args[i] = make_call(height - 1);
    return node;
}

static void make_cache(void) {
    for (int key = 0; key < 40; key++) {
        struct cached *entry = NEW(struct cached);
        *entry = (struct cached){slots[key % 8], newest, NULL, key};
        if (newest) newest->newer = entry;
        slots[key % 8] = newest = entry;
    }
}

// Each row of gates is shared by the row above, which is one shorter.
static void make_circuit(void) {
    struct gate *row[9] = {0};
    for (int width = 8; width > 0; width--) {
        for (int i = 0; i < width; i++) {
            struct gate *gate = NEW(struct gate);
            *gate = (struct gate){row[i], row[width - i / 2]};
            row[i] = gate;
        }
    }
    circuit = row[0];
}

static void make_note(void) {
    note = NEW(struct note);
    note->text = strdup("</script><img src=x onerror=alert(1)>");
    strcpy(note->title, "\"]; }<!-- & \\N </td>\x01\xff");
    note->weights = calloc(5000, sizeof(double));
}

void ready(void) {}

static void make(const char *what) {
    if (!strcmp(what, "sound")) {
        make_chain(300);
        make_rings();
        tree = make_rb(0, 100, &nil);
        kernel_tree = make_packed(5, NULL);
        document = make_dom(3, NULL);
        syntax = make_call(3);
        make_cache();
        make_circuit();
        for (int i = 0; i < 59; i++) pool[i].next = &pool[i + 1];
        pooled = pool;
    } else if (!strcmp(what, "rings")) {
        make_rings();
    } else if (!strcmp(what, "broken")) {
        make_chain(300);
        chain->next->next->next->next->next->prev = chain->next;
        tree = make_rb(0, 100, &nil);
        free(tree->right->right);
        syntax = make_call(3);
        syntax->args[2]->args[0] = syntax->args[0]->args[1];
    } else if (!strcmp(what, "text")) {
        make_note();
    }
}

int main(int argc, char **argv) {
    make(argc > 1 ? argv[1] : "");
    ready();
    return 0;
}
