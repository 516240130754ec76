// A validator that returns 0 for a red-black tree, and otherwise an error code.
#include <stddef.h>

enum color { RED, BLACK };

struct node {
    struct node *left, *right, *parent;
    int key;
    enum color color;
};

enum error { NO_ERROR, BAD_PARENT, BAD_ORDER, BAD_COLOR, BAD_BALANCE };

static enum error verify(const struct node *n, const struct node *parent, const struct node *lo,
                         const struct node *hi, int *black) {
    *black = 0;
    if (n == NULL)
        return NO_ERROR;
    if (n->parent != parent)
        return BAD_PARENT;
    if (lo != NULL && n->key <= lo->key)
        return BAD_ORDER;
    if (hi != NULL && n->key >= hi->key)
        return BAD_ORDER;
    if (n->color != RED && n->color != BLACK)
        return BAD_COLOR;
    if (n->color == RED && parent == NULL)
        return BAD_COLOR;
    if (n->color == RED && parent != NULL && parent->color == RED)
        return BAD_COLOR;
    int left = 0;
    int right = 0;
    enum error error = verify(n->left, n, lo, n, &left);
    if (error != NO_ERROR)
        return error;
    error = verify(n->right, n, n, hi, &right);
    if (error != NO_ERROR)
        return error;
    if (left != right)
        return BAD_BALANCE;
    *black = left + (n->color == BLACK);
    return NO_ERROR;
}

enum error rb_verify(const struct node *root) {
    int black = 0;
    return verify(root, NULL, NULL, NULL, &black);
}
