// An index from words to the pages that use them: a hash table of lists of trees.
// It takes the number of words and of pages for each. Between `ready` and `finish`, it goes wrong.
#include <stdio.h>
#include <stdlib.h>

struct page {
    int number;
    struct page *left, *right;
};

struct word {
    char *text;
    struct word *next;
    struct page *pages;
};

struct table {
    long size;
    struct word **buckets;
};

struct table words;

static struct page *pages(int from, int to) {
    if (from >= to) {
        return NULL;
    }
    struct page *page = malloc(sizeof *page);
    page->number = from + (to - from) / 2;
    page->left = pages(from, page->number);
    page->right = pages(page->number + 1, to);
    return page;
}

static void add(long serial, int count) {
    struct word *word = malloc(sizeof *word);
    struct word **bucket = &words.buckets[serial % words.size];
    *word = (struct word){malloc(32), *bucket, pages(0, count + (int)(serial % 5))};
    (void)snprintf(word->text, 32, "word-%ld", serial);
    *bucket = word;
}

void ready(void) {}
void finish(void) {}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 15;
    int each = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 40;
    words.size = (count + 2) / 3;
    words.buckets = calloc((size_t)words.size, sizeof(struct word *));
    for (long serial = 0; serial < count; serial++) {
        add(serial, each);
    }
    ready();
    add(count, each);
    struct word *victim = words.buckets[1 % words.size];
    if (victim && victim->pages && victim->pages->left) {
        victim->pages->left->right = victim->pages;
    }
    finish();
    return 0;
}
