/* A uthash table with string keys. Each round builds it afresh, and damages one field. */
#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

enum { COUNT = 100, ROUNDS = 9 };

struct user {
    char *name;
    UT_hash_handle hh;
} * users;

__attribute__((noinline)) void inspect(void) { __asm__ volatile("" ::: "memory"); }

static void damage(int round, struct user **all) {
    UT_hash_table *table = users->hh.tbl;
    switch (round) {
    case 2:
        table->num_items--;
        break;
    case 3:
        all[50]->name = NULL;
        break;
    case 4:
        free(all[50]->name);
        break;
    case 5:
        all[50]->hh.next = all[10];
        break;
    case 6:
        all[50]->hh.hh_next = calloc(1, sizeof(UT_hash_handle));
        break;
    case 7:
        table->num_buckets = 0;
        break;
    case 8:
        table->num_buckets *= 2;
        break;
    case 9:
        all[50]->hh.hh_next = &all[50]->hh;
        break;
    default:
        break;
    }
}

int main(void) {
    for (int round = 1; round <= ROUNDS; round++) {
        struct user *all[COUNT];
        users = NULL;
        for (int i = 0; i < COUNT; i++) {
            struct user *user = all[i] = calloc(1, sizeof *user);
            user->name = malloc(16);
            int length = snprintf(user->name, 16, "user %d", i);
            HASH_ADD_KEYPTR(hh, users, user->name, length, user);
        }
        damage(round, all);
        inspect();
    }
    return 0;
}
