// The types of the structures that the tests export.
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

struct cell {
    struct cell *next, *prev;
    int key;
};

struct tree {
    struct tree *left, *right, *parent;
    int key, extra;
};

struct trie {
    struct trie *child[2];
    bool is_key;
};

struct link {
    struct link *next, *prev;
};

struct item {
    int key;
    struct link link;
    TAILQ_ENTRY(item) entry;
};

TAILQ_HEAD(queue, item);

struct table {
    struct cell *buckets[2];
};

struct vector {
    int *items;
    int count;
};

struct variant {
    union {
        int number;
        struct cell *cell;
    };
};

struct flags {
    unsigned low : 2;
};

int hash(int key);

struct slot {
    struct cell *chain;
    int length;
};

struct directory {
    struct slot slots[2];
};

struct level {
    struct tower *next;
};

struct tower {
    int height;
    struct level level[];
};
