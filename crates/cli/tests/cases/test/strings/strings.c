#define FAULT 0
#include <string.h>
struct node { struct node *next; char *name; };

int has(const struct node *n, const char *name) {
    for (; n; n = n->next)
        if (FAULT ? !strncmp(n->name, name, strlen(name)) : !strcmp(n->name, name))
            return 1;
    return 0;
}
