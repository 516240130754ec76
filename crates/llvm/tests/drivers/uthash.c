#include <utarray.h>
#include <uthash.h>
#include <utlist.h>
#include <utstring.h>

#include "note.h"

struct item {
    int id;
    char name[20];
    struct item *prev, *next;
    UT_hash_handle hh, by_name;
};

static int by_id(const struct item *a, const struct item *b) { return a->id - b->id; }
static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

void run(void) {
    struct item *ids = NULL, *names = NULL, *list = NULL, *item, *next;
    UT_array *array;
    UT_string *text;
    for (int step = 0; step < 500; step++) {
        int id = draw(600);
        HASH_FIND_INT(ids, &id, item);
        if (item) {
            HASH_DEL(ids, item);
            HASH_DELETE(by_name, names, item);
            DL_DELETE(list, item);
            free(item);
            continue;
        }
        item = malloc(sizeof *item);
        sprintf(item->name, "item number %d", item->id = id);
        HASH_ADD_INT(ids, id, item);
        HASH_ADD_KEYPTR(by_name, names, item->name, strlen(item->name), item);
        DL_PREPEND(list, item);
    }
    HASH_SORT(ids, by_id);
    DL_SORT(list, by_id);
    note(HASH_COUNT(ids)), note(ids->hh.tbl->num_buckets);
    utarray_new(array, &ut_str_icd);
    utstring_new(text);
    HASH_ITER(hh, ids, item, next) note(item->id), note(item->by_name.hashv);
    DL_FOREACH(list, item) utarray_push_back(array, &(char *){item->name});
    utarray_sort(array, by_text);
    for (char **p = NULL; (p = utarray_next(array, p));) utstring_printf(text, "%s;", *p + 12);
    note_text(utstring_body(text)), note(utstring_find(text, 0, "7;", 2));
    utarray_free(array);
    utstring_free(text);
}
