#include <stdlib.h>

struct tally {
    int heads, tosses;
};

void init(struct tally *t) {
    *t = (struct tally){0};
}

void toss(struct tally *t) {
    t->heads += rand() % 2;
    t->tosses += t->heads < 2;
}
