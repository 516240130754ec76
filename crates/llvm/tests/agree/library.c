/* The model of the C library, against glibc. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "note.h"

#define SIGN(x) (((x) > 0) - ((x) < 0))
#define AT(found) ((found) ? (char *)(found) - a : -1)

static void random_text(char *text, int most, const char *letters) {
    int length = draw(most + 1);
    for (int i = 0; i < length; i++) text[i] = letters[draw(strlen(letters))];
    text[length] = 0;
}

static void strings(void) {
    char a[9] = "", b[9] = "", out[24] = "", *rest;
    random_text(a, 8, "abA,\xe9"), random_text(b, 2, "abA,\xe9");
    size_t n = draw(6), length = strlen(a);
    note(length), note(strnlen(a, n)), note(SIGN(strcmp(a, b))), note(SIGN(strncmp(a, b, n)));
    note(SIGN(strcasecmp(a, b))), note(SIGN(strncasecmp(a, b, n))), note(SIGN(memcmp(a, b, n)));
    note(AT(strchr(a, *b))), note(AT(strrchr(a, *b))), note(AT(strstr(a, b))), note(AT(strpbrk(a, b)));
    note(AT(memchr(a, *b, n))), note(AT(memrchr(a, *b, n))), note(strspn(a, b)), note(strcspn(a, b));
    note_text(strncat(strcat(strcpy(out, a), b), a, n)), note(stpcpy(out, b) - out);
    note_text(strncpy(out, a, n)), note_text(memmove(out + 1, out, n)), note_text(memset(out, 'x', n));
    note_text(__builtin___strcpy_chk(out, a, 20 + n)), note_text(__builtin___memcpy_chk(out, b, n, 20));
    char *copy = strndup(a, n), *whole = strdup(a);
    note_text(copy);
    for (char *token = strtok(whole, b); token; token = strtok(NULL, b)) note_text(token);
    for (rest = a; rest;) note_text(strsep(&rest, b));
    free(copy), free(whole);
}

static void numerals(void) {
    static const char *const large[] = {"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "18446744073709551616"};
    char a[32], *end;
    random_text(a, 5, " -+00x179fz");
    if (draw(4) == 0) strcpy(a, large[draw(5)]);
    int base = (int[]){0, 8, 10, 16, 36}[draw(5)];
    errno = 0;
    note(strtol(a, &end, base)), note(end - a), note(errno), note(atoi(a));
    note(strtoull(a, &end, base)), note(errno), note(abs(base - 11)), note(llabs(base - 11));
}

static void formats(void) {
    static const long values[] = {0, 1, -1, 255, INT_MIN, LONG_MIN, 123456789012};
    char flags[4], format[32], out[24];
    random_text(flags, 3, "-+ #0");
    const char *size = (const char *[]){"", "h", "hh", "l", "ll", "z"}[draw(6)];
    const char *precision = (const char *[]){"", ".0", ".5"}[draw(3)];
    sprintf(format, "<%%%s*%s%s%c>", flags, precision, size, "diuxXo"[draw(6)]);
    int width = draw(20) - 6;
    long value = values[draw(7)];
    note(snprintf(out, 1 + draw(24), format, width, value)), note_text(out);
}

struct item { short key; char order; };

static int by_key(const void *a, const void *b) {
    return ((const struct item *)a)->key - ((const struct item *)b)->key;
}

static void sorting(int count) {
    struct item *items = calloc(count + 1, sizeof *items);
    for (int i = 0; i < count; i++) items[i].key = draw(8), items[i].order = i;
    qsort(items, count, sizeof *items, by_key);
    items = realloc(items, (count + 9) * sizeof *items);
    for (int i = 0; i <= count; i++) note(items[i].key);
    struct item wanted = {3}, *found = bsearch(&wanted, items, count, sizeof *items, by_key);
    note(found ? found->key : -1), note(realloc(items, 0));
}

static void characters(int c) {
    note(isalnum(c)), note(isalpha(c)), note(isblank(c)), note(iscntrl(c)), note(isdigit(c));
    note(isgraph(c)), note(islower(c)), note(isprint(c)), note(ispunct(c)), note(isspace(c));
    note(isupper(c)), note(isxdigit(c)), note(tolower(c)), note(toupper(c)), note(_tolower(c));
    note(!(isalpha)(c)), note(_toupper(c));
}

static void randomness(unsigned seed) {
    for (int i = 0; i < 40; i++) note(rand()), note(rand_r(&seed));
    note(random()), note(lrand48()), note_float(drand48());
}

void run(void) {
    for (int i = 0; i < 200; i++) strings(), numerals(), formats();
    for (int count = 0; count < 20; count++) sorting(count);
    for (int c = -128; c < 256; c++) characters(c);
    randomness(1);
    for (int i = 0; i < 4; i++) srand(i * 0x7fffffffu), srand48(-i), randomness(i);
    char *text;
    volatile size_t most = SIZE_MAX;
    note(asprintf(&text, "%5s|%-3c|%.2s|%%|%p", "ab", 'c', "long", NULL)), note_text(text);
    note(calloc(most, 2)), note(errno), note(malloc(most)), note(getenv("NO SUCH NAME"));
    note(posix_memalign((void **)&text, 64, 1)), note((uintptr_t)text % 64);
    fprintf(stderr, "%s %f\n", "nothing", 1.5), puts("to"), note(putchar('!')), fflush(stdout);
}
