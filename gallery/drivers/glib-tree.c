// Drives GLib's GTree.
#include "../upstream/glib/glib/gtree.c"

#include "../glib-callbacks.h"
#include "driver.h"

static GTree *tree;

static void put(int key) {
    if (!tree)
        tree = g_tree_new_full(ascending, NULL, free_key, free_value);
    for (int copy = draw(2); copy >= 0; copy--) {
        gpointer tagged = GINT_TO_POINTER(key + 0x100 * copy), value = GINT_TO_POINTER(draw(99));
        if (draw(2))
            see(g_tree_node_value(g_tree_insert_node(tree, tagged, value)) == value);
        else
            g_tree_replace(tree, tagged, value);
    }
}

static void take(int key) {
    for (int again = 0; again < 2; again++)
        see((draw(2) ? g_tree_remove : g_tree_steal)(tree, GINT_TO_POINTER(key)));
}

static void look(int key) {
    see(g_tree_nnodes(tree));
    see(g_tree_height(tree));
    see(keys_freed.sum + 7L * values_freed.sum);
    for (GTreeNode *n = g_tree_node_first(tree); n; n = g_tree_node_next(n))
        see((long)g_tree_node_key(n) + 999 * (long)g_tree_node_value(n));
    for (GTreeNode *n = g_tree_node_last(tree); n; n = g_tree_node_previous(n))
        see((long)g_tree_node_key(n));
}
