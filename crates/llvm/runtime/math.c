/* The functions of libm whose results are exact, and so are the same in every implementation. */
#include "library.h"

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

union float_bits {
    double value;
    uint64_t bits;
};

double sqrt(double x) { return hw_sqrt(x); }

double floor(double x) { return hw_floor(x); }

double ceil(double x) { return -hw_floor(-x); }

double fabs(double x) { return __builtin_fabs(x); }

double copysign(double x, double sign) {
    union float_bits result = {fabs(x)};
    result.bits |= (union float_bits){sign}.bits & UINT64_C(1) << 63;
    return result.value;
}

double trunc(double x) { return copysign(floor(fabs(x)), x); }

double round(double x) {
    double whole = floor(fabs(x));
    return copysign(fabs(x) - whole >= 0.5 ? whole + 1 : whole, x);
}

/* A sum of this size has no room for a fraction, so the addition rounds. */
double rint(double x) { return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x; }

double nearbyint(double x) { return rint(x); }

long lround(double x) { return (long)round(x); }

long lrint(double x) { return (long)rint(x); }

double fmod(double x, double y) { return hw_remainder(x, y); }

double fmin(double x, double y) { return x < y || y != y ? x : y; }

double fmax(double x, double y) { return x > y || y != y ? x : y; }

double ldexp(double x, int exponent) {
    if (exponent <= -EXPONENT_BIAS || exponent > EXPONENT_BIAS)
        hw_not_modelled("ldexp with so large an exponent");
    return x *
           (union float_bits){.bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS}.value;
}

double frexp(double x, int *exponent) {
    *exponent = 0;
    if (x == 0 || !__builtin_isfinite(x))
        return x;
    for (; fabs(x) >= 1; ++*exponent)
        x /= 2;
    for (; fabs(x) < 0.5; --*exponent)
        x *= 2;
    return x;
}

double log2(double x) {
    int exponent;
    if (frexp(x, &exponent) != 0.5)
        hw_not_modelled("log2 of anything but a power of two");
    return exponent - 1;
}

double pow(double x, double y) {
    int exponent;
    if (y != floor(y) || fabs(y) > EXPONENT_BIAS)
        hw_not_modelled("pow with an inexact result");
    if (frexp(x, &exponent) == 0.5)
        return ldexp(1, (exponent - 1) * (int)y);
    double power = 1;
    for (int i = 0; i < (int)y; i++)
        power *= x;
    if (x != floor(x) || y < 0 || fabs(power) >= 0x1p53)
        hw_not_modelled("pow with an inexact result");
    return power;
}

/* Rounding twice, first to a double, changes none of these. */
#define UNARY_FLOAT(name)                                                                          \
    float name##f(float x) { return (float)name(x); }
#define BINARY_FLOAT(name)                                                                         \
    float name##f(float x, float y) { return (float)name(x, y); }

UNARY_FLOAT(sqrt)
UNARY_FLOAT(floor)
UNARY_FLOAT(ceil)
UNARY_FLOAT(fabs)
UNARY_FLOAT(trunc)
UNARY_FLOAT(round)
UNARY_FLOAT(rint)
UNARY_FLOAT(nearbyint)
BINARY_FLOAT(copysign)
BINARY_FLOAT(fmod)
BINARY_FLOAT(fmin)
BINARY_FLOAT(fmax)
