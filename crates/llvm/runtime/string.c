/* The functions of string.h and strings.h. None reads a byte that it does not need. */
#include "library.h"

void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }

void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)memmove(to, from, size) + size;
}

void bcopy(const void *from, void *to, size_t size) { memmove(to, from, size); }

void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

void bzero(void *to, size_t size) { memset(to, 0, size); }

void explicit_bzero(void *to, size_t size) __attribute__((alias("bzero")));

int memcmp(const void *left, const void *right, size_t size) {
    const unsigned char *a = left, *b = right;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

int bcmp(const void *left, const void *right, size_t size) __attribute__((alias("memcmp")));

void *memchr(const void *bytes, int byte, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((const char *)bytes)[i] == (char)byte)
            return (char *)bytes + i;
    return NULL;
}

void *memrchr(const void *bytes, int byte, size_t size) {
    while (size-- > 0)
        if (((const char *)bytes)[size] == (char)byte)
            return (char *)bytes + size;
    return NULL;
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t length) {
    for (size_t i = 0; i + length <= size; i++)
        if (memcmp((const char *)bytes + i, wanted, length) == 0)
            return (char *)bytes + i;
    return NULL;
}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

int strcmp(const char *a, const char *b) {
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

int strcoll(const char *a, const char *b) __attribute__((alias("strcmp")));

int strncmp(const char *a, const char *b, size_t limit) {
    for (size_t i = 0; i < limit; i++)
        if (a[i] != b[i] || !a[i])
            return (unsigned char)a[i] - (unsigned char)b[i];
    return 0;
}

int strncasecmp(const char *a, const char *b, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        int order = tolower((unsigned char)a[i]) - tolower((unsigned char)b[i]);
        if (order != 0 || !a[i])
            return order;
    }
    return 0;
}

int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, SIZE_MAX); }

char *stpcpy(char *to, const char *from) { return (char *)mempcpy(to, from, strlen(from) + 1) - 1; }

char *strcpy(char *to, const char *from) { return memmove(to, from, strlen(from) + 1); }

char *strncpy(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    memset(mempcpy(to, from, length), 0, size - length);
    return to;
}

char *strncat(char *to, const char *from, size_t limit) {
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, limit)) = '\0';
    return to;
}

char *strcat(char *to, const char *from) { return strncat(to, from, SIZE_MAX); }

size_t strlcpy(char *to, const char *from, size_t size) {
    if (size > 0)
        *(char *)mempcpy(to, from, strnlen(from, size - 1)) = '\0';
    return strlen(from);
}

size_t strlcat(char *to, const char *from, size_t size) {
    size_t used = strnlen(to, size);
    return used + strlcpy(to + used, from, size - used);
}

char *strchrnul(const char *text, int c) {
    while (*text && *text != (char)c)
        text++;
    return (char *)text;
}

char *strchr(const char *text, int c) {
    char *found = strchrnul(text, c);
    return *found == (char)c ? found : NULL;
}

char *strrchr(const char *text, int c) { return memrchr(text, c, strlen(text) + 1); }

char *strstr(const char *text, const char *wanted) {
    return memmem(text, strlen(text), wanted, strlen(wanted));
}

size_t strspn(const char *text, const char *accepted) {
    size_t length = 0;
    while (text[length] && strchr(accepted, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *rejected) {
    size_t length = 0;
    while (!strchr(rejected, text[length]))
        length++;
    return length;
}

char *strpbrk(const char *text, const char *wanted) {
    text += strcspn(text, wanted);
    return *text ? (char *)text : NULL;
}

char *strsep(char **rest, const char *separators) {
    char *token = *rest;
    if (token) {
        *rest = strpbrk(token, separators);
        if (*rest)
            *(*rest)++ = '\0';
    }
    return token;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    char *token = text ? text : *rest;
    if (!token)
        hw_abort("strtok has no text to go on with");
    token += strspn(token, separators);
    *rest = token + strcspn(token, separators);
    if (**rest)
        *(*rest)++ = '\0';
    return *token ? token : NULL;
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

/* What _FORTIFY_SOURCE calls: the same, with the room that the destination has. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it takes a definition for a product. */
#define CHECKED(name, Source, needed)                                                              \
    void *__##name##_chk(char *to, Source from, size_t size, size_t room) {                        \
        hw_check_room(needed, room);                                                               \
        return name(to, from, size);                                                               \
    }
#define CHECKED_TEXT(name, needed)                                                                 \
    char *__##name##_chk(char *to, const char *from, size_t room) {                                \
        hw_check_room(needed, room);                                                               \
        return name(to, from);                                                                     \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

CHECKED(memcpy, const void *, size)
CHECKED(memmove, const void *, size)
CHECKED(mempcpy, const void *, size)
CHECKED(memset, int, size)
CHECKED(strncpy, const char *, size)
CHECKED(strncat, const char *, strlen(to) + strnlen(from, size) + 1)
CHECKED_TEXT(strcpy, strlen(from) + 1)
CHECKED_TEXT(stpcpy, strlen(from) + 1)
CHECKED_TEXT(strcat, strlen(to) + strlen(from) + 1)
