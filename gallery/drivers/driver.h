// The frame of a random driver, which tells whether a mutant behaves as the original does. It makes
// public calls only, and prints a digest of what they gave. heapwright has no part in it.
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 96, STEPS = 200 };

static unsigned long digest, state = 1;

static int draw(int count) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (int)(state >> 33) % count;
}

static void see(long value) {
    digest = (digest ^ (unsigned long)value) * 1099511628211UL + 1;
}

// Each driver defines these. `put` gets a key that is absent, and `take` one that is present.
static void put(int key);
static void take(int key);
static void look(int key);

static char present[KEYS];

static void toggle(int key) {
    present[key] = !present[key];
    (present[key] ? put : take)(key);
}

int main(void) {
    for (int range = 1; range <= KEYS; range++) {
        for (int step = 0; step < STEPS; step++) {
            toggle(draw(range));
            look(draw(range));
        }
        for (int key = 0; key < range; key++)
            if (present[key])
                toggle(key);
    }
    printf("%lx\n", digest);
}
