/* Floats of both widths, their conversions, and the exact part of libm. */
#include <math.h>

#include "note.h"

static const double edges[] = {0, -0.0, 0.1, -0.5, 2.5, -3.5, 1e-310, 3e9, 1e300, INFINITY, -INFINITY, NAN};
enum { EDGES = sizeof edges / sizeof *edges };

#define OPERATORS(T)                                                              \
    {                                                                             \
        T a = x, b = y;                                                           \
        note_float(a + b), note_float(a - b), note_float(a * b + 1.1f);           \
        note_float(a / b), note_float(-a), note(!a), note(isunordered(a, b));     \
        note(a < b), note(a <= b), note(a > b), note(a >= b), note(a == b);       \
        note(a != b), note(islessgreater(a, b)), note(!!isnan(a)), note(!!isinf(a)); \
        note(!!isfinite(a)), note(!!isnormal(a)), note(!!signbit(a)), note(fpclassify(a)); \
    }

static void pair(double x, double y) {
    OPERATORS(float)
    OPERATORS(double)
    note_float(fmod(x, y)), note_float(copysign(x, y)), note_float(fmodf(x, y));
    if (x != y) note_float(fmin(x, y)), note_float(fmaxf(x, y) + 0.0);
}

static void single(double x) {
    int exponent;
    note_float(floor(x)), note_float(ceil(x)), note_float(trunc(x)), note_float(round(x));
    note_float(rint(x)), note_float(sqrt(x)), note_float(fabs(x)), note_float(ldexp(x, -9));
    note_float(floorf(x)), note_float(ceilf(x)), note_float(sqrtf(x)), note_float(fabsf(x));
    note_float(frexp(x, &exponent)), note(exponent);
    if (fabs(x) < 100) note((int)x), note((signed char)(float)x), note(lround(x));
    if (x >= 0 && x < 4e9) note((unsigned)x), note((unsigned long)(x * 4e9));
}

void run(void) {
    for (int i = 0; i < EDGES; i++) {
        single(edges[i]);
        for (int j = 0; j < EDGES; j++) pair(edges[i], edges[j]);
    }
    for (long n = -3; n < 4; n++) {
        note_float(n), note_float((unsigned)n), note_float((float)(unsigned long)n);
        note_float((unsigned char)n), note_float(n > 0), note_float(pow(2, n));
        note_float(pow(n, 5)), note_float(log2(1 << (n + 3)));
    }
    _Complex double z = edges[4] + edges[5] * 1.0i;
    z += z;
    note_float(__real__ z), note_float(__imag__ z);
}
