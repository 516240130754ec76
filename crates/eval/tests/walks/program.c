/* The types, globals and functions that the tests' shape text refers to. */

enum color { RED, BLACK };

struct node { struct node *left, *right; int key; enum color color; };
struct tree { struct node *root; int count; };

struct link { struct link *next; };
struct item { long key; struct link link; };

struct vec { long length; int *data; int slots[4]; };
struct blob { int length; int data[]; };
struct padded { long length; char kind; short data[]; };
struct tagged { unsigned long word; };
struct mixed { char *name; double weight; _Bool on; int low : 3; unsigned high : 5; };

struct tree forest;
struct node *table[4];

int twice(int x) { return 2 * x; }
struct node *change(struct tree *t, int key) { return key ? t->root : 0; }
