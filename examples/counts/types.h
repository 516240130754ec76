// The types of the structures whose instances are counted here. Counting needs no code.
#pragma once

struct binary_node {
    struct binary_node *left, *right;
};

struct search_node {
    struct search_node *left, *right;
    int key;
};

enum color { RED, BLACK };

struct rb_node {
    struct rb_node *left, *right, *parent;
    int key;
    enum color color;
};

struct avl_node {
    struct avl_node *left, *right;
    int key;
    int height;
};

struct list_node {
    struct list_node *next;
    int key;
};

struct array_heap {
    int *items;
    int count;
    int length;
};

struct element {
    int parent; // an index; a root is its own parent
    int rank;
};

struct union_find {
    struct element *elements;
    int count;
};

struct fibonacci_node {
    struct fibonacci_node *left, *right, *parent, *child;
    int key;
    int degree;
};

struct fibonacci_heap {
    struct fibonacci_node *first, *least;
};

struct binomial_node {
    struct binomial_node *parent, *child, *sibling;
    int key;
    int degree;
};
