#include <stdlib.h>

struct node {
    struct node *left, *right;
    int key;
};

struct node *insert(struct node *root, int key) {
    if (root == NULL) {
        root = calloc(1, sizeof *root);
        root->key = key;
    } else if (key < root->key) {
        root->left = insert(root->left, key);
    } else if (key > root->key) {
        root->right = insert(root->right, key);
    }
    return root;
}

struct node *find(struct node *root, int key) {
    while (root != NULL && root->key != key)
        root = key < root->key ? root->left : root->right;
    return root;
}

void each(struct node *root, void (*visit)(int)) {
    visit(root->key);
}
