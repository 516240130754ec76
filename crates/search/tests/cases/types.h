// The types, globals and functions that the cases refer to. None of it is run.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum color { RED, BLACK };
enum sparse { LOW = -1, MIDDLE = 5, HIGH = 100 };

struct cell { struct cell *next, *prev; int key; };
struct list { struct cell *head, *tail; int count; };
struct node { struct node *left, *right, *parent; int key; int height; enum color color; };
struct tree { struct node *root; int count; };

struct scalars {
    bool flag;
    enum sparse sparse;
    unsigned two : 2;
    int three : 3;
    unsigned five : 5;
    uint8_t byte;
    int plain, other, listed;
    float single;
    double weight;
};

// Linux
struct list_head { struct list_head *next, *prev; };
struct hlist_node { struct hlist_node *next, **pprev; };
struct hlist_head { struct hlist_node *first; };
struct rb_node { unsigned long parent_color; struct rb_node *right, *left; };
struct rb_root { struct rb_node *node, *leftmost; };
struct task {
    int id;
    struct list_head run, all;
    struct hlist_node hash;
    struct rb_node rb;
};
struct scheduler { struct list_head running, everyone; struct hlist_head buckets[2]; };

// BSD
struct item {
    int key;
    struct { struct item *sle_next; } s;
    struct { struct item *le_next, **le_prev; } l;
    struct { struct item *stqe_next; } st;
    struct { struct item *tqe_next, **tqe_prev; } t;
    struct { struct item *spe_left, *spe_right; } sp;
    struct { struct item *rbe_left, *rbe_right, *rbe_parent; int rbe_color; } rb;
};
struct head {
    struct item *slh_first, *lh_first, *stqh_first, **stqh_last, *tqh_first, **tqh_last;
    struct item *sph_root, *rbh_root;
};

// nginx
struct ngx_node { uintptr_t key; struct ngx_node *left, *right, *parent; uint8_t color; };
struct ngx_tree {
    struct ngx_node *root, *sentinel;
    void (*insert)(struct ngx_node *, struct ngx_node *);
};
struct ngx_timers { struct ngx_tree tree; struct ngx_node sentinel; };
struct ngx_node nil;
struct cell *first_cell;
struct cell *slots[2];
struct cell pool[3];
void insert_value(struct ngx_node *root, struct ngx_node *n) { root->left = n; }
void insert_timer(struct ngx_node *root, struct ngx_node *n) { root->right = n; }

// Redis
struct skip_node {
    char *name;
    double score;
    struct skip_node *backward;
    int height;
    struct skip_level { struct skip_node *forward; unsigned long span; } level[];
};
struct skip_list { struct skip_node *header, *tail; unsigned long length; int level; };
struct padded { long length; char kind; short data[]; };
struct intset { uint32_t length; int8_t contents[]; };

// uthash
struct ut_handle {
    struct ut_table *tbl;
    void *prev, *next;
    struct ut_handle *hh_prev, *hh_next;
    const void *key;
    unsigned hashv;
};
struct ut_bucket { struct ut_handle *head; unsigned count; };
struct ut_table { struct ut_bucket *buckets; unsigned width, count; struct ut_handle *tail; };
struct user { int id; struct ut_handle hh; };

// GLib
struct gnode { void *key, *value; struct gnode *left, *right; int8_t balance; uint8_t has_left, has_right; };
struct glist { void *data; struct glist *next; };
struct payload { int value; };

// jemalloc
struct pairing { struct pairing *prev, *next, *child; int key; };

enum kind { NUMBER, NEGATE, ADD };
struct expr {
    enum kind kind;
    union { int number; struct expr *operand; struct { struct expr *left, *right; } pair; } as;
};
struct tagged { uintptr_t word; };
struct crit { uintptr_t child[2]; int bit; };
struct named { struct named *next; char *name; char label[4]; };
struct btree { int count; bool leaf; int keys[3]; struct btree *children[4]; };
struct trie { bool end; struct trie *children[2]; };
struct vertex { struct vertex *edges[2]; int refs; };
struct vector { int *items; int count, capacity; struct cell **cells; struct node **nodes; };
struct ring { int items[3]; unsigned start, count; };
struct open_table { struct slot { bool used; int key; } *slots; int width, count; };
struct chunk { struct chunk *next; int count; int items[2]; };
struct xor_cell { uintptr_t both; };
struct __attribute__((packed)) packed { char tag; struct packed *next; };

unsigned hash_key(int key) { return ((unsigned)key * 0x9e3779b1U) >> 16; }
int compare_first(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
void touch(const void *a) { (void)a; }
void touch_two(const void *a, const void *b) { (void)a, (void)b; }
void touch_key(const void *a, int key) { (void)a, (void)key; }
