/* Sorting, searching, absolute values, and integers from text. */
#include "library.h"

struct ordering {
    size_t size;
    /* A function of two parameters never sees the context. */
    int (*compare)(const void *, const void *, void *);
    void *context;
    char *spare;
};

/* glibc's qsort merges too, which decides the order of equal items. */
static void merge_sort(char *items, size_t count, const struct ordering *by) {
    if (count < 2)
        return;
    char *middle = items + count / 2 * by->size, *end = items + count * by->size;
    merge_sort(items, count / 2, by);
    merge_sort(middle, count - count / 2, by);
    char *left = items, *right = middle, *out = by->spare;
    for (; left != middle; out += by->size) {
        if (right == end || by->compare(left, right, by->context) <= 0) {
            __builtin_memcpy(out, left, by->size);
            left += by->size;
        } else {
            __builtin_memcpy(out, right, by->size);
            right += by->size;
        }
    }
    __builtin_memcpy(items, by->spare, out - by->spare);
}

void qsort_r(void *items, size_t count, size_t size, int (*compare)(), void *context) {
    struct ordering by = {size, compare, context, __builtin_alloca(count * size)};
    merge_sort(items, count, &by);
}

void qsort(void *items, size_t count, size_t size, int (*compare)()) {
    qsort_r(items, count, size, compare, NULL);
}

void *bsearch(const void *key, const void *items, size_t count, size_t size,
              int (*compare)(const void *, const void *)) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0)
            return item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

int abs(int x) { return x < 0 ? -x : x; }

long labs(long x) { return x < 0 ? -x : x; }

long long llabs(long long x) __attribute__((alias("labs")));
intmax_t imaxabs(intmax_t x) __attribute__((alias("labs")));

struct numeral {
    uint64_t magnitude;
    _Bool negative, too_large;
};

static int digit_value(char c) {
    return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : 36;
}

static struct numeral read_numeral(const char *text, char **end, int base) {
    struct numeral number = {0};
    const char *at = text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return number;
    }
    while (isspace(*at))
        at++;
    if (*at == '-' || *at == '+')
        number.negative = *at++ == '-';
    if ((base == 0 || base == 16) && *at == '0' && tolower(at[1]) == 'x' &&
        digit_value(at[2]) < 16) {
        at += 2;
        base = 16;
    } else if (base == 0) {
        base = *at == '0' ? 8 : 10;
    }
    const char *first = at;
    for (int digit; (digit = digit_value(*at)) < base; at++) {
        number.too_large |= number.magnitude > (UINT64_MAX - digit) / base;
        number.magnitude = number.magnitude * base + digit;
    }
    if (end)
        *end = (char *)(at == first ? text : at);
    return number;
}

unsigned long strtoul(const char *text, char **end, int base) {
    struct numeral number = read_numeral(text, end, base);
    if (number.too_large) {
        errno = ERANGE;
        return UINT64_MAX;
    }
    return number.negative ? -number.magnitude : number.magnitude;
}

long strtol(const char *text, char **end, int base) {
    struct numeral number = read_numeral(text, end, base);
    if (number.too_large || number.magnitude > (uint64_t)INT64_MAX + number.negative) {
        errno = ERANGE;
        return number.negative ? INT64_MIN : INT64_MAX;
    }
    return (long)(number.negative ? -number.magnitude : number.magnitude);
}

long long strtoll(const char *, char **, int) __attribute__((alias("strtol")));
unsigned long long strtoull(const char *, char **, int) __attribute__((alias("strtoul")));

/* Newer headers call these, which also read the prefix 0b. */
static const char *without_binary_prefix(const char *text, int base) {
    const char *at = text;
    while (isspace(*at) || *at == '-' || *at == '+')
        at++;
    if ((base == 0 || base == 2) && *at == '0' && tolower(at[1]) == 'b')
        hw_not_modelled("a numeral that starts with 0b");
    return text;
}

#define SINCE_C23(Type, name)                                                                      \
    Type __isoc23_##name(const char *text, char **end, int base) {                                 \
        return name(without_binary_prefix(text, base), end, base);                                 \
    }

SINCE_C23(long, strtol)
SINCE_C23(long long, strtoll)
SINCE_C23(unsigned long, strtoul)
SINCE_C23(unsigned long long, strtoull)

long atol(const char *text) { return strtol(text, NULL, 10); }

long long atoll(const char *text) __attribute__((alias("atol")));

int atoi(const char *text) { return (int)atol(text); }
