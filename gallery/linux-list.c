// Tasks in Linux's circular list.
#include <linux/list.h>

struct task {
    int id;
    struct list_head link;
};

const long NEXT_POISON = (long)LIST_POISON1, PREV_POISON = (long)LIST_POISON2;
