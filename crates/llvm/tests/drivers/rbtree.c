#include "rbtree/rbtree.c"
#define NAME(op) tree_##op
#include "tree.h"
