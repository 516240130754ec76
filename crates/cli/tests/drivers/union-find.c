#include "compare/union-find.c"

#include "driver.h"

static struct sets sets;

static int starts(void) { return values; }
static int moves(void) { return values * (values + 1); }
static void start(int way) { sets_init(&sets, way); }

static bool move(int way) {
    int x = way % values, y = way / values;
    if (x >= sets.count || (y >= sets.count && y < values))
        return false;
    if (y == values)
        sets_find(&sets, x);
    else
        sets_unite(&sets, x, y);
    return true;
}

static void print(void) {
    printf("%d ", sets.count);
    for (int i = 0; i < sets.count; i++)
        printf("%d:%d,", sets.elements[i].parent, sets.elements[i].rank);
}
