#include "avl-tree/avl-tree.c"
#define NAME(op) avl_##op
#include "tree.h"
