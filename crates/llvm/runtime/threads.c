/* Locks, as the only thread sees them. */
#include "library.h"

enum { RECURSIVE = 1, ERROR_CHECKING = 2 };

/* The start of a pthread_mutex_t, whose static initialisers set `kind`. */
struct mutex {
    int held;
    int unused[3];
    int kind;
    int rest[5];
};

int pthread_mutexattr_settype(int *attributes, int kind) {
    *attributes = kind;
    return 0;
}

int pthread_mutexattr_init(int *attributes) { return pthread_mutexattr_settype(attributes, 0); }

int pthread_mutex_init(struct mutex *mutex, const int *attributes) {
    *mutex = (struct mutex){.kind = attributes ? *attributes : 0};
    return 0;
}

int pthread_mutex_destroy(struct mutex *mutex) { return mutex->held ? EBUSY : 0; }

int pthread_mutex_trylock(struct mutex *mutex) {
    if (mutex->held && mutex->kind != RECURSIVE)
        return EBUSY;
    mutex->held++;
    return 0;
}

int pthread_mutex_lock(struct mutex *mutex) {
    if (pthread_mutex_trylock(mutex) == 0)
        return 0;
    if (mutex->kind != ERROR_CHECKING)
        hw_abort("the thread waits for a mutex that it holds");
    return EDEADLK;
}

int pthread_mutex_unlock(struct mutex *mutex) {
    if (!mutex->held)
        return mutex->kind == RECURSIVE || mutex->kind == ERROR_CHECKING ? EPERM : 0;
    mutex->held--;
    return 0;
}

int pthread_once(int *done, void (*function)(void)) {
    if (!*done) {
        *done = 2;
        function();
    }
    return 0;
}

unsigned long pthread_self(void) { return 1; }

int pthread_equal(unsigned long a, unsigned long b) { return a == b; }

#define UNCONTENDED(name)                                                                          \
    int name(void) { return 0; }

UNCONTENDED(pthread_mutexattr_destroy)
UNCONTENDED(pthread_rwlock_init)
UNCONTENDED(pthread_rwlock_destroy)
UNCONTENDED(pthread_rwlock_rdlock)
UNCONTENDED(pthread_rwlock_wrlock)
UNCONTENDED(pthread_rwlock_unlock)
UNCONTENDED(pthread_spin_init)
UNCONTENDED(pthread_spin_destroy)
UNCONTENDED(pthread_spin_lock)
UNCONTENDED(pthread_spin_unlock)
UNCONTENDED(pthread_cond_init)
UNCONTENDED(pthread_cond_destroy)
UNCONTENDED(pthread_cond_signal)
UNCONTENDED(pthread_cond_broadcast)
UNCONTENDED(sched_yield)
