#define FAULT 0
#include <stdlib.h>
#include "node.h"

static void set(struct node *n, int key) { n[FAULT].key = key; }

struct node *make(int key) {
    struct node *n = malloc(sizeof *n);
    set(n, key);
    return n;
}
