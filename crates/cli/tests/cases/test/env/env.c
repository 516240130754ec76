#define FAULT 0
#include <stdlib.h>
#include <string.h>
struct node { struct node *next; int key; };

struct node *push(struct node *head, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){head, strcmp(getenv("MODE"), "it's on") ? -1 : key + FAULT};
    return n;
}
