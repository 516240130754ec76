// Users in a uthash table, by id.
#include <uthash.h>

// The table doubles when a chain reaches this length. At the usual 10, small inputs never would.
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 3U

struct user {
    int id;
    UT_hash_handle hh;
};

enum { HANDLE_OFFSET = offsetof(struct user, hh) };

unsigned hash(int id) {
    unsigned value;
    HASH_VALUE(&id, sizeof id, value);
    return value;
}

struct user *find(struct user *head, int id) {
    struct user *found;
    HASH_FIND_INT(head, &id, found);
    return found;
}
