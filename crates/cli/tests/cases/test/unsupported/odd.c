#include <pthread.h>
struct __attribute__((packed)) node { char tag; struct node *next; };
_Thread_local int calls;

static void *idle(void *argument) { return argument; }

void spawn(void) {
    pthread_t thread;
    pthread_create(&thread, 0, idle, 0);
    pthread_join(thread, 0);
}

void count(void *unused) { calls++; }
