/* People stand in a ring, and every m-th leaves it until one is left. */
#include <stdlib.h>

struct person {
    int number;
    struct person *next;
};

int survivor(int n, int m) {
    struct person *first = malloc(sizeof *first);
    struct person *at = first;
    first->number = 1;
    for (int i = 2; i <= n; i++) {
        at->next = malloc(sizeof *at);
        at = at->next;
        at->number = i;
    }
    at->next = first;
    while (at != at->next) {
        for (int i = 1; i <= m - 1; i++)
            at = at->next;
        struct person *leaving = at->next;
        at->next = leaving->next;
        free(leaving);
    }
    int number = at->number;
    free(at);
    return number;
}
