// Callbacks for GLib's containers, whose keys and values are integers kept in pointers.
#include <glib.h>

// Compares the low bytes, so that equal keys can still be told apart.
int ascending(gconstpointer a, gconstpointer b, gpointer unused) {
    return (guint8)GPOINTER_TO_INT(a) - (guint8)GPOINTER_TO_INT(b);
}

// What a container has released.
struct tally {
    int count, sum;
} keys_freed, values_freed;

void free_key(gpointer key) {
    keys_freed.count++;
    keys_freed.sum += GPOINTER_TO_INT(key);
}

void free_value(gpointer value) {
    values_freed.count++;
    values_freed.sum += GPOINTER_TO_INT(value);
}
