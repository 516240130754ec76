#include <stdint.h>
struct wide { long double real; __int128 big; };
struct __attribute__((scalar_storage_order("big-endian"))) wire { int value; unsigned flag : 3; };
struct xored { uintptr_t both; };
struct relative { int32_t to_next; };
struct atom { _Atomic int count; struct atom *_Atomic next; };
struct __attribute__((packed, aligned(256))) tight { char tag; int value; };

void touch(void *p) {}
void bump(struct atom *a) { a->next->count++; }
int value_of(struct tight *t) { return (uintptr_t)t % 256 + t->value; }
int last(int n, int (*rows)[n]) { return rows[0][n - 1]; }
