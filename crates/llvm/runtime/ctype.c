/* Classes of characters. glibc's macros index its tables directly, from -128 to 255. */
#include "library.h"

enum {
    BLANK = 0x1,
    CONTROL = 0x2,
    PUNCTUATION = 0x4,
    ALPHANUMERIC = 0x8,
    UPPER = 0x100,
    LOWER = 0x200,
    ALPHABETIC = 0x400,
    DIGIT = 0x800,
    HEXADECIMAL = 0x1000,
    SPACE = 0x2000,
    PRINTING = 0x4000,
    GRAPHIC = 0x8000,
    MARK = PUNCTUATION | GRAPHIC | PRINTING,
    LETTER = ALPHABETIC | ALPHANUMERIC | GRAPHIC | PRINTING,
};

#define FROM(first, last) [128 + (first)... 128 + (last)]

static const unsigned short class_table[384] = {
    FROM(0, 8) = CONTROL,
    FROM('\t', '\t') = CONTROL | SPACE | BLANK,
    FROM('\n', '\r') = CONTROL | SPACE,
    FROM(14, 31) = CONTROL,
    FROM(' ', ' ') = SPACE | BLANK | PRINTING,
    FROM('!', '/') = MARK,
    FROM('0', '9') = DIGIT | HEXADECIMAL | ALPHANUMERIC | GRAPHIC | PRINTING,
    FROM(':', '@') = MARK,
    FROM('A', 'F') = LETTER | UPPER | HEXADECIMAL,
    FROM('G', 'Z') = LETTER | UPPER,
    FROM('[', '`') = MARK,
    FROM('a', 'f') = LETTER | LOWER | HEXADECIMAL,
    FROM('g', 'z') = LETTER | LOWER,
    FROM('{', '~') = MARK,
    FROM(127, 127) = CONTROL,
};

const unsigned short *const *__ctype_b_loc(void) {
    static const unsigned short *const table = class_table + 128;
    return &table;
}

#define CLASS(name, bit)                                                                           \
    int name(int c) { return class_table[128 + c] & (bit); }

CLASS(isalnum, ALPHANUMERIC)
CLASS(isalpha, ALPHABETIC)
CLASS(isblank, BLANK)
CLASS(iscntrl, CONTROL)
CLASS(isdigit, DIGIT)
CLASS(isgraph, GRAPHIC)
CLASS(islower, LOWER)
CLASS(isprint, PRINTING)
CLASS(ispunct, PUNCTUATION)
CLASS(isspace, SPACE)
CLASS(isupper, UPPER)
CLASS(isxdigit, HEXADECIMAL)

/* A negative `char` counts as the byte that it is, but for EOF. */
#define AS_BYTE(c) ((c) >= -128 && (c) < -1 ? (c) + 256 : (c))
#define LOWERED(c) ((c) >= 'A' && (c) <= 'Z' ? (c) + 32 : AS_BYTE(c))
#define RAISED(c) ((c) >= 'a' && (c) <= 'z' ? (c) + -32 : AS_BYTE(c))
#define MAP4(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define MAP16(f, c) MAP4(f, c), MAP4(f, (c) + 4), MAP4(f, (c) + 8), MAP4(f, (c) + 12)
#define MAP64(f, c) MAP16(f, c), MAP16(f, (c) + 16), MAP16(f, (c) + 32), MAP16(f, (c) + 48)
#define MAP_ALL(f)                                                                                 \
    MAP64(f, -128), MAP64(f, -64), MAP64(f, 0), MAP64(f, 64), MAP64(f, 128), MAP64(f, 192)

int tolower(int c) { return LOWERED(c); }

int toupper(int c) { return RAISED(c); }

const int *const *__ctype_tolower_loc(void) {
    static const int lowered[] = {MAP_ALL(LOWERED)};
    static const int *const table = lowered + 128;
    return &table;
}

const int *const *__ctype_toupper_loc(void) {
    static const int raised[] = {MAP_ALL(RAISED)};
    static const int *const table = raised + 128;
    return &table;
}
