// Layouts that look like something simpler than they are.
struct threaded { struct threaded *left, *right; int key; char left_is_child, right_is_child; };
struct index { struct threaded *root; };
int index_empty(const struct index *t) { return !t->root; }

struct item { struct item *left, *right, *parent; };
struct sequence { struct item *end_item; struct sequence *real; };
int sequence_empty(const struct sequence *s) { return !s->end_item->left; }
