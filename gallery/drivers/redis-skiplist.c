// Drives Redis's skip list, with each score four times over.
#include "../upstream/redis/src/t_zset.c"

#include "../upstream/redis/src/sds.c"
#include "../upstream/redis/src/zmalloc.c"
#include "driver.h"

void _serverAssert(const char *condition, const char *file, int line) {
    abort();
}

static zskiplist *ranking;

static void put(int key) {
    if (!ranking)
        ranking = zslCreate();
    see((long)zslInsert(ranking, key / 4, sdsfromlonglong(key))->score);
}

static void take(int key) {
    sds name = sdsfromlonglong(key);
    for (int again = 0; again < 2; again++)
        see(zslDelete(ranking, key / 4, name, NULL));
    sdsfree(name);
}

static void look(int key) {
    sds name = sdsfromlonglong(key);
    see(zslGetRank(ranking, key / 4, name));
    sdsfree(name);
    see(ranking->length);
    for (zskiplistNode *n = ranking->tail; n; n = n->backward)
        see(atol(n->ele));
}
