/* libbsd's TAILQ and red-black tree. Each round builds them afresh, and damages one field. */
#include <bsd/sys/queue.h>
#include <bsd/sys/tree.h>
#include <stdint.h>
#include <stdlib.h>

enum { COUNT = 40, ROUNDS = 13 };

struct job {
    int key;
    TAILQ_ENTRY(job) link;
    RB_ENTRY(job) entry;
};

static int compare(struct job *a, struct job *b) { return a->key - b->key; }

TAILQ_HEAD(queue, job);
RB_HEAD(index, job);
RB_GENERATE(index, job, entry, compare)

struct server {
    int count;
    struct queue pending;
    struct index by_key;
} server;

__attribute__((noinline)) void inspect(struct server *s) {
    __asm__ volatile("" ::"r"(s) : "memory");
}

static void damage(int round, struct job **jobs) {
    struct job *root = RB_ROOT(&server.by_key);
    struct job **next = &jobs[20]->link.tqe_next;
    switch (round) {
    case 2:
        jobs[20]->link.tqe_prev = &jobs[7]->link.tqe_next;
        break;
    case 3:
        free(jobs[20]);
        break;
    case 4:
        *next = (struct job *)0xdead0000;
        break;
    case 5:
        *next = (struct job *)((uintptr_t)*next + 1);
        break;
    case 6:
        *next = malloc(8);
        break;
    case 7:
        *next = jobs[10];
        break;
    case 8:
        *next = NULL;
        break;
    case 9:
        root->entry.rbe_right = root->entry.rbe_left;
        break;
    case 10:
        root->entry.rbe_left->entry.rbe_color ^= 1;
        break;
    case 11:
        server.count++;
        break;
    case 12:
        jobs[5]->link.tqe_prev = jobs[30]->link.tqe_prev = NULL;
        break;
    case 13:
        *next = jobs[22];
        break;
    default:
        break;
    }
}

int main(void) {
    for (int round = 1; round <= ROUNDS; round++) {
        struct job *jobs[COUNT];
        TAILQ_INIT(&server.pending);
        RB_INIT(&server.by_key);
        for (server.count = 0; server.count < COUNT; server.count++) {
            struct job *job = jobs[server.count] = calloc(1, sizeof *job);
            job->key = server.count * 7 % COUNT;
            TAILQ_INSERT_TAIL(&server.pending, job, link);
            RB_INSERT(index, &server.by_key, job);
        }
        damage(round, jobs);
        inspect(&server);
    }
    return 0;
}
