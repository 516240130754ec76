// The types for a tail queue of libbsd's <sys/queue.h>. Its operations are all macros.
#include <stddef.h>

#include <bsd/sys/queue.h>

struct item {
    int value;
    TAILQ_ENTRY(item) link;
};

TAILQ_HEAD(queue, item);
