/* The ways in which a program ends, and the world outside it: an empty environment, and output
 * that goes nowhere. */
#include "library.h"

int *__errno_location(void) {
    static int number;
    return &number;
}

/* A call may pass more arguments than a function takes, so these leave out what they ignore. */
#define ENDS(name, clause)                                                                         \
    void name(void) { hw_abort(clause); }
#define SUCCEEDS(name)                                                                             \
    int name(void) { return 0; }

ENDS(__assert_fail, "an assertion fails")
ENDS(__assert_perror_fail, "an assertion fails")
ENDS(__assert, "an assertion fails")
ENDS(abort, "the program calls abort")
ENDS(exit, "the program calls exit")
ENDS(_exit, "the program calls _exit")
ENDS(_Exit, "the program calls _Exit")
ENDS(quick_exit, "the program calls quick_exit")
ENDS(err, "the program calls err")
ENDS(errx, "the program calls errx")

void hw_check_room(size_t needed, size_t room) {
    if (needed > room)
        hw_abort("a buffer overflows");
}

char *getenv(void) { return NULL; }

const char *strerror(int number) {
    return number == ENOMEM ? "Cannot allocate memory" : "Unknown error";
}

static char streams[3];
void *const stdin = &streams[0];
void *const stdout = &streams[1];
void *const stderr = &streams[2];

SUCCEEDS(atexit)
SUCCEEDS(printf)
SUCCEEDS(fprintf)
SUCCEEDS(dprintf)
SUCCEEDS(vprintf)
SUCCEEDS(vfprintf)
SUCCEEDS(__printf_chk)
SUCCEEDS(__fprintf_chk)
SUCCEEDS(__vprintf_chk)
SUCCEEDS(__vfprintf_chk)
SUCCEEDS(puts)
SUCCEEDS(fputs)
SUCCEEDS(fflush)
SUCCEEDS(ferror)
SUCCEEDS(setbuf)
SUCCEEDS(setvbuf)
SUCCEEDS(perror)
SUCCEEDS(warn)
SUCCEEDS(warnx)
SUCCEEDS(syslog)

int putchar(int c) { return (unsigned char)c; }

int putc(int c) __attribute__((alias("putchar")));
int fputc(int c) __attribute__((alias("putchar")));

size_t fwrite(const void *items, size_t size, size_t count) {
    (void)items;
    return size == 0 ? 0 : count;
}
