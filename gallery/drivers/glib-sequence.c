// Drives GLib's GSequence.
#include "../upstream/glib/glib/gsequence.c"

#include "../glib-callbacks.h"
#include "driver.h"

static GSequence *items;
static GSequenceIter *iters[KEYS];

static void put(int key) {
    if (!items)
        items = g_sequence_new(free_value);
    gpointer item = GINT_TO_POINTER(key / 2 + 0x100 * key);
    if (draw(2))
        iters[key] = g_sequence_insert_sorted(items, item, ascending, NULL);
    else
        iters[key] = g_sequence_insert_before(g_sequence_search(items, item, ascending, 0), item);
}

static void take(int key) {
    if (draw(2))
        g_sequence_remove(iters[key]);
    else
        g_sequence_remove_range(iters[key], g_sequence_iter_next(iters[key]));
}

static void look(int key) {
    see(values_freed.sum);
    values_freed.sum = 0;
    see(present[key] ? g_sequence_iter_get_position(iters[key]) : -1);
    for (int i = 0; i < g_sequence_get_length(items); i++)
        see((long)g_sequence_get(g_sequence_get_iter_at_pos(items, i)));
}
