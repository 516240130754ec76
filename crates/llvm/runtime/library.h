/* What the parts of the C library's model share. They are compiled as one unit, with none of the
 * system's headers, and behave as glibc does in the "C" locale. */
#ifndef HW_LIBRARY_H
#define HW_LIBRARY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Each of these is one of the machine's instructions. The two texts must be literals. */
void *hw_allocate(size_t size);
void hw_free(void *object);
size_t hw_size_of(void *object);
double hw_sqrt(double x);
double hw_floor(double x);
double hw_remainder(double x, double y);
_Noreturn void hw_abort(const char *clause);
_Noreturn void hw_not_modelled(const char *noun_phrase);

/* The library's own calls go to the user's definition of such a function, if there is one. */
#define REPLACEABLE __attribute__((weak))

enum { EPERM = 1, ENOMEM = 12, EBUSY = 16, EINVAL = 22, ERANGE = 34, EDEADLK = 35 };

int *__errno_location(void);
#define errno (*__errno_location())

void *malloc(size_t size);
size_t strlen(const char *text);
size_t strnlen(const char *text, size_t limit);
int isalpha(int c);
int isdigit(int c);
int isspace(int c);
int tolower(int c);

/* Stops a _chk function that would write `needed` bytes where only `room` are. */
void hw_check_room(size_t needed, size_t room);

#endif
