// Stands in for the rest of the server, as far as the linker asks for it.
#include <stdio.h>
#include <stdlib.h>

void _serverAssert(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s is not true\n", file, line, condition);
    abort();
}

void dictSdsHash(void) {
    abort();
}

void dictSdsKeyCompare(void) {
    abort();
}
