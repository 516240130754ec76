// An intrusive hash table with chaining. The caller owns the entries, the table its buckets.
// Aborts when memory runs out.
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define MAX_LOAD 2 // entries per bucket, on average

struct hook {
    struct hook *next;
};

struct entry {
    int key;
    struct hook hook;
};

struct table {
    struct hook **buckets;
    size_t width; // the number of buckets
    size_t count;
};

static unsigned hash_key(int key) {
    return ((unsigned)key * 0x9e3779b1U) >> 16;
}

static struct entry *entry_of(struct hook *hook) {
    return (struct entry *)((char *)hook - offsetof(struct entry, hook));
}

static struct hook **new_buckets(size_t width) {
    struct hook **buckets = calloc(width, sizeof *buckets);
    if (buckets == NULL)
        abort();
    return buckets;
}

void table_init(struct table *t) {
    t->buckets = new_buckets(1);
    t->width = 1;
    t->count = 0;
}

// Returns the pointer that leads to the key's entry, or the null one that ends its chain.
static struct hook **slot_for(const struct table *t, int key) {
    struct hook **slot = &t->buckets[hash_key(key) % t->width];
    while (*slot != NULL && entry_of(*slot)->key != key)
        slot = &(*slot)->next;
    return slot;
}

static void rehash(struct table *t, size_t width) {
    struct hook **buckets = new_buckets(width);
    for (size_t i = 0; i < t->width; i++) {
        while (t->buckets[i] != NULL) {
            struct entry *e = entry_of(t->buckets[i]);
            struct hook **bucket = &buckets[hash_key(e->key) % width];
            t->buckets[i] = e->hook.next;
            e->hook.next = *bucket;
            *bucket = &e->hook;
        }
    }
    free(t->buckets);
    t->buckets = buckets;
    t->width = width;
}

// Returns false, and leaves the entry alone, if its key is taken.
bool table_insert(struct table *t, struct entry *e) {
    if (*slot_for(t, e->key) != NULL)
        return false;
    if (t->count >= MAX_LOAD * t->width)
        rehash(t, 2 * t->width);
    struct hook **bucket = &t->buckets[hash_key(e->key) % t->width];
    e->hook.next = *bucket;
    *bucket = &e->hook;
    t->count++;
    return true;
}

// Unlinks and returns the key's entry, or returns null if there is none.
struct entry *table_remove(struct table *t, int key) {
    struct hook **slot = slot_for(t, key);
    struct hook *hook = *slot;
    if (hook == NULL)
        return NULL;
    *slot = hook->next;
    t->count--;
    return entry_of(hook);
}
