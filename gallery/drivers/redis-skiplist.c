// Drives Redis's skip list, with each score four times over.
#include "../upstream/redis/src/t_zset.c"

#include "../upstream/redis/src/sds.c"
#include "../upstream/redis/src/zmalloc.c"
#include "driver.h"

void _serverAssert(const char *condition, const char *file, int line) {
    abort();
}

static zskiplist *list;

static void put(int key) {
    if (!list)
        list = zslCreate();
    see((long)zslInsert(list, key / 4, sdsfromlonglong(key))->score);
}

static void take(int key) {
    sds name = sdsfromlonglong(key);
    for (int again = 0; again < 2; again++)
        see(zslDelete(list, key / 4, name, NULL));
    sdsfree(name);
}

static void look(int key) {
    sds name = sdsfromlonglong(key);
    see(zslGetRank(list, key / 4, name));
    sdsfree(name);
    see(list->length);
    for (zskiplistNode *n = list->tail; n; n = n->backward)
        see(atol(n->ele));
}
