/* snprintf and its family, for integers and strings. */
#include "library.h"

struct output {
    char *buffer;
    size_t room;
    /* Counts what did not fit, too. */
    size_t length;
};

struct conversion {
    _Bool left, zeros, alternate;
    /* What stands before a number that is not negative, if anything. */
    const char *plus;
    int width;
    /* Negative if there is none. */
    int precision;
    int bits;
};

static void put_text(struct output *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++, out->length++)
        if (out->length + 1 < out->room)
            out->buffer[out->length] = text[i];
}

static void put_padding(struct output *out, char c, long count) {
    for (; count > 0; count--)
        put_text(out, &c, 1);
}

static void put_field(struct output *out, const struct conversion *how, const char *prefix,
                      long zeros, const char *text, size_t length) {
    long spare = how->width - (long)(strlen(prefix) + length) - zeros;
    put_padding(out, ' ', how->left ? 0 : spare);
    put_text(out, prefix, strlen(prefix));
    put_padding(out, '0', zeros);
    put_text(out, text, length);
    put_padding(out, ' ', how->left ? spare : 0);
}

static void put_number(struct output *out, const struct conversion *how, const char *prefix,
                       uint64_t value, char letter) {
    const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = letter == 'o' ? 8 : tolower(letter) == 'x' ? 16 : 10;
    char text[24];
    char *end = text + sizeof text, *start = end;
    for (; value != 0; value /= base)
        *--start = digits[value % base];
    long least = how->precision < 0 ? 1 : how->precision;
    long filled = how->width - (long)strlen(prefix);
    if (how->zeros && !how->left && how->precision < 0 && filled > least)
        least = filled;
    long zeros = least > end - start ? least - (end - start) : base == 8 && how->alternate;
    put_field(out, how, prefix, zeros, start, end - start);
}

static void put_integer(struct output *out, const struct conversion *how, char letter,
                        va_list *args) {
    uint64_t value = how->bits == 64 ? va_arg(*args, uint64_t) : va_arg(*args, unsigned);
    uint64_t all = UINT64_MAX >> (64 - how->bits);
    const char *prefix = "";
    value &= all;
    if (letter == 'd' || letter == 'i') {
        prefix = value > all / 2 ? "-" : how->plus;
        value = value > all / 2 ? -value & all : value;
    } else if (how->alternate && value != 0 && tolower(letter) == 'x') {
        prefix = letter == 'x' ? "0x" : "0X";
    }
    put_number(out, how, prefix, value, letter);
}

static void put_conversion(struct output *out, const struct conversion *how, char letter,
                           va_list *args) {
    if (letter == 'd' || letter == 'i' || letter == 'u' || letter == 'o' ||
        tolower(letter) == 'x') {
        put_integer(out, how, letter, args);
    } else if (letter == 's' && how->bits == 32) {
        const char *text = va_arg(*args, const char *);
        size_t limit = how->precision < 0 ? SIZE_MAX : (size_t)how->precision;
        if (!text)
            text = limit < 6 ? "" : "(null)";
        put_field(out, how, "", 0, text, strnlen(text, limit));
    } else if (letter == 'c' && how->bits == 32) {
        char c = (char)va_arg(*args, int);
        put_field(out, how, "", 0, &c, 1);
    } else if (letter == 'p') {
        void *address = va_arg(*args, void *);
        if (address)
            put_number(out, how, "0x", (uintptr_t)address, 'x');
        else
            put_field(out, how, "", 0, "(nil)", 5);
    } else if (letter == '%') {
        put_text(out, "%", 1);
    } else {
        hw_not_modelled("the formatting of anything but integers and strings");
    }
}

static int read_count(const char **format, va_list *args) {
    if (**format == '*') {
        ++*format;
        return va_arg(*args, int);
    }
    int count = 0;
    for (; isdigit(**format); ++*format)
        count = count * 10 + (**format - '0');
    return count;
}

/* Reads what stands between a % and its letter. */
static const char *read_conversion(const char *at, struct conversion *how, va_list *args) {
    for (; *at == '-' || *at == '0' || *at == '#' || *at == '+' || *at == ' '; at++) {
        how->left |= *at == '-';
        how->zeros |= *at == '0';
        how->alternate |= *at == '#';
        if (*at == '+' || (*at == ' ' && !*how->plus))
            how->plus = *at == '+' ? "+" : " ";
    }
    how->width = read_count(&at, args);
    if (how->width < 0) {
        how->left = 1;
        how->width = -how->width;
    }
    if (*at == '.') {
        at++;
        how->precision = read_count(&at, args);
    }
    for (; *at == 'h' || *at == 'l' || *at == 'z' || *at == 'j' || *at == 't'; at++)
        how->bits = *at == 'h' ? how->bits / 2 : 64;
    return at;
}

int vsnprintf(char *buffer, size_t room, const char *format, va_list given) {
    struct output out = {buffer, room, 0};
    va_list args;
    va_copy(args, given);
    for (; *format; format++) {
        if (*format == '%') {
            struct conversion how = {.plus = "", .precision = -1, .bits = 32};
            format = read_conversion(format + 1, &how, &args);
            put_conversion(&out, &how, *format, &args);
        } else {
            put_text(&out, format, 1);
        }
    }
    va_end(args);
    if (room > 0)
        buffer[out.length < room ? out.length : room - 1] = '\0';
    return (int)out.length;
}

int vsprintf(char *buffer, const char *format, va_list args) {
    return vsnprintf(buffer, SIZE_MAX, format, args);
}

int vasprintf(char **result, const char *format, va_list args) {
    *result = malloc((size_t)vsnprintf(NULL, 0, format, args) + 1);
    return *result ? vsprintf(*result, format, args) : -1;
}

int __vsnprintf_chk(char *buffer, size_t limit, int flag, size_t room, const char *format,
                    va_list args) {
    (void)flag;
    hw_check_room(limit, room);
    return vsnprintf(buffer, limit, format, args);
}

int __vsprintf_chk(char *buffer, int flag, size_t room, const char *format, va_list args) {
    (void)flag;
    int length = vsnprintf(buffer, room, format, args);
    hw_check_room((size_t)length + 1, room);
    return length;
}

/* The body of a function that hands what follows its `format` to another. */
#define FORWARD(function, ...)                                                                     \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    int length = function(__VA_ARGS__, format, args);                                              \
    va_end(args);                                                                                  \
    return length

int snprintf(char *buffer, size_t room, const char *format, ...) {
    FORWARD(vsnprintf, buffer, room);
}

int sprintf(char *buffer, const char *format, ...) { FORWARD(vsprintf, buffer); }

int asprintf(char **result, const char *format, ...) { FORWARD(vasprintf, result); }

int __snprintf_chk(char *buffer, size_t limit, int flag, size_t room, const char *format, ...) {
    FORWARD(__vsnprintf_chk, buffer, limit, flag, room);
}

int __sprintf_chk(char *buffer, int flag, size_t room, const char *format, ...) {
    FORWARD(__vsprintf_chk, buffer, flag, room);
}
