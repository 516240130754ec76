// A fixed array of buckets, with keys that the table copies.
#include <stdlib.h>
#include <string.h>

struct word {
    struct word *next;
    char *key;
};
struct dictionary {
    struct word *buckets[2];
    int count;
};

static struct word **slot(struct dictionary *d, const char *key) {
    struct word **at = &d->buckets[key[0] & 1];
    while (*at && strcmp((*at)->key, key))
        at = &(*at)->next;
    return at;
}

void dictionary_put(struct dictionary *d, const char *key) {
    struct word **at = slot(d, key);
    if (*at)
        return;
    *at = calloc(1, sizeof **at);
    (*at)->key = strdup(key);
    d->count++;
}

void dictionary_delete(struct dictionary *d, const char *key) {
    struct word **at = slot(d, key), *w = *at;
    if (!w)
        return;
    *at = w->next;
    free(w->key);
    free(w);
    d->count--;
}
