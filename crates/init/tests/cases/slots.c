// Links that macros declare, with back pointers to the slot that leads to a node.
#include <stddef.h>
#include <sys/queue.h>

struct job {
    int id;
    TAILQ_ENTRY(job) link;
};
TAILQ_HEAD(jobs, job);

void jobs_append(struct jobs *q, struct job *j) { TAILQ_INSERT_TAIL(q, j, link); }
void jobs_remove(struct jobs *q, struct job *j) { TAILQ_REMOVE(q, j, link); }
