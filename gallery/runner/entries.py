"""What is in the gallery: each entry's bound, where its code comes from, and what to mutate."""

from dataclasses import dataclass

from .upstream import Package

GLIB = Package("glib2.0", "glib", ("glib",))
JEMALLOC = Package("jemalloc", "jemalloc", ("include",))
LIBUV = Package("libuv1", "libuv", ("src",))
LINUX = Package("linux", "linux", ("tools/include", "tools/arch", "tools/lib/rbtree.c"))
NGINX = Package(
    "nginx",
    "nginx",
    ("auto", "configure", "src"),
    ("./configure", "--without-http", "--without-pcre"),
)
REDIS = Package("redis", "redis", ("src", "deps/lua/src", "deps/hdr_histogram"))


@dataclass(frozen=True)
class Entry:
    """NAME.shape, tested up to `size`. Without a package, a -dev package provides the code."""

    name: str
    size: int
    package: Package | None
    # For each file, the functions and macros that insert and remove. A file is in the package's
    # folder, or else in /usr/include.
    code: dict[str, str]
    # The fault to put in: a function, and which of its statements to delete.
    fault: tuple[str, int] | None
    # What its driver is compiled with.
    flags: str = ""


GLIB_FLAGS = "-DGLIB_COMPILATION -Iinclude $(pkg-config --cflags --libs glib-2.0)"
LINUX_FLAGS = "-Iupstream/linux/tools/include"

ENTRIES = [
    Entry(
        "bsd-rbtree",
        12,
        None,
        {"bsd/sys/tree.h": "_RB_INSERT _RB_INSERT_COLOR _RB_REMOVE _RB_REMOVE_COLOR"},
        ("_RB_REMOVE_COLOR", 4),
    ),
    Entry("glib-queue", 8, None, {}, None),
    Entry(
        "glib-sequence",
        5,
        GLIB,
        {
            "glib/gsequence.c": "g_sequence_insert_before g_sequence_remove node_insert_before "
            "node_insert_sorted node_unlink node_rotate rotate_down node_cut node_join"
        },
        ("node_rotate", -1),
        GLIB_FLAGS,
    ),
    Entry(
        "glib-tree",
        12,
        GLIB,
        {
            "glib/gtree.c": "g_tree_insert_internal g_tree_remove_internal g_tree_node_balance "
            "g_tree_node_rotate_left g_tree_node_rotate_right"
        },
        ("g_tree_node_balance", 0),
        GLIB_FLAGS,
    ),
    Entry(
        "jemalloc-heap",
        6,
        JEMALLOC,
        {
            "include/jemalloc/internal/ph.h": "ph_insert ph_remove ph_remove_first ph_merge_aux "
            "ph_try_aux_merge_pair phn_merge phn_merge_ordered phn_merge_siblings"
        },
        ("ph_remove", -1),
    ),
    Entry(
        "libuv-heap",
        11,
        LIBUV,
        {"src/heap-inl.h": "heap_insert heap_remove heap_node_swap"},
        ("heap_node_swap", -1),
    ),
    Entry(
        "linux-list",
        8,
        LINUX,
        {
            "tools/include/linux/list.h": "__list_add list_add list_add_tail __list_del list_del "
            "list_del_init list_move_tail __list_splice list_splice_init __list_cut_position"
        },
        ("__list_splice", -1),
        LINUX_FLAGS,
    ),
    Entry(
        "linux-rbtree",
        12,
        LINUX,
        {
            "tools/lib/rbtree.c": "__rb_insert ____rb_erase_color __rb_rotate_set_parents",
            "tools/include/linux/rbtree_augmented.h": "__rb_erase_augmented __rb_change_child",
        },
        ("__rb_rotate_set_parents", 0),
        LINUX_FLAGS,
    ),
    Entry(
        "nginx-rbtree",
        11,
        NGINX,
        {
            "src/core/ngx_rbtree.c": "ngx_rbtree_insert ngx_rbtree_insert_value ngx_rbtree_delete "
            "ngx_rbtree_left_rotate ngx_rbtree_right_rotate"
        },
        ("ngx_rbtree_delete", -1),
        "-Iupstream/nginx/src/core -Iupstream/nginx/src/os/unix -Iupstream/nginx/objs",
    ),
    Entry(
        "redis-skiplist",
        4,
        REDIS,
        {"src/t_zset.c": "zslInsert zslDelete zslDeleteNode"},
        ("zslDeleteNode", 2),
        "-Iupstream/redis/deps/lua/src -Iupstream/redis/deps/hdr_histogram",
    ),
    Entry(
        "uthash",
        4,
        None,
        {
            "uthash.h": "HASH_ADD_KEYPTR_BYHASHVALUE HASH_MAKE_TABLE HASH_APPEND_LIST "
            "HASH_ADD_TO_TABLE HASH_ADD_TO_BKT HASH_EXPAND_BUCKETS HASH_DELETE_HH HASH_DEL_IN_BKT"
        },
        ("HASH_DEL_IN_BKT", -1),
    ),
]
