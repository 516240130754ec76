#include <assert.h>
#include <limits.h>
#include <unistd.h>
#include <stdlib.h>
struct node { struct node *next; int key; };

volatile int sink;

void quits(struct node *n) { if (n) exit(0); }
void leaves(struct node *n) { if (n) _exit(0); }
void aborts(struct node *n) { if (n) abort(); }
void asserts(struct node *n) { assert(!n || !n->next); }
void spins(struct node *n) { while (n) sink = 1; }
void sleeps(struct node *n) { while (n) pause(); }
void recurs(struct node *n) { if (n) recurs(n); sink = 1; }
void overflows(struct node *n) { if (n) sink = n->key + INT_MAX; }
void divides(struct node *n) { if (n) sink = 10 / n->key; }
void frees_twice(struct node *n) { free(n); free(n); }
void hoards(struct node *n) { if (n) sink = !malloc(1); }
void fine(struct node *n) { (void)n; }
