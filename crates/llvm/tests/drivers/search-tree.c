#include "search-tree/search-tree.c"
#define NAME(op) tree_##op
#include "tree.h"
