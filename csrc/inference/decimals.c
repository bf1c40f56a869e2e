#include "decimals.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

static uint8_t *write_digits(uint64_t value, int n_digits, uint8_t *out) {
    for (int i = n_digits - 1; i >= 0; i--, value /= 10) out[i] = (uint8_t)('0' + value % 10);
    return out + n_digits;
}

uint8_t *fs_write_rounded(double x, uint8_t *out) {
    uint32_t units = (uint32_t)(x * 1e4);
    double half = units + 0.5;
    /* The product may have been rounded onto the tie, and then only its exact value can tell. */
    double excess = x * 1e4 == half ? fma(x, 1e4, -half) : x * 1e4 - half;
    units += excess > 0 || (excess == 0 && units % 2);
    *out++ = (uint8_t)('0' + units / 10000);
    *out++ = '.';
    return write_digits(units % 10000, 4, out);
}

/* The whole part of factor * power / 2^shift, where `power` has 64 bits a limb, lowest first. */
static uint64_t scale(uint64_t factor, const uint64_t *power, int n_limbs, int shift) {
    uint64_t product[16];
    uint128 carry = 0;
    for (int i = 0; i < n_limbs; i++, carry >>= 64) {
        carry += (uint128)factor * power[i];
        product[i] = (uint64_t)carry;
    }
    product[n_limbs] = (uint64_t)carry;
    product[n_limbs + 1] = 0;
    return (uint64_t)(((uint128)product[shift / 64 + 1] << 64 | product[shift / 64]) >> shift % 64);
}

/* Returns the number of limbs, which is 12 at most for a double. */
static int power_of_five(int exponent, uint64_t *limbs) {
    int n_limbs = 1;
    limbs[0] = 1;
    while (exponent) {
        uint64_t factor = 1;
        for (int i = 0; i < 27 && exponent; i++, exponent--) factor *= 5;
        uint128 carry = 0;
        for (int i = 0; i < n_limbs; i++, carry >>= 64) {
            carry += (uint128)factor * limbs[i];
            limbs[i] = (uint64_t)carry;
        }
        if (carry) limbs[n_limbs++] = (uint64_t)carry;
    }
    return n_limbs;
}

/* x is nearest to the result / 10^n_places. It scales x, and the points halfway to its neighbours,
 * to integers of about 18 digits, and drops digits while some number still lies between those. */
static uint64_t shortest_digits(double x, int *n_places) {
    uint64_t bits;
    uint64_t power[14];
    memcpy(&bits, &x, sizeof bits);
    int biased = (int)(bits >> 52);
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    uint64_t quarters = 4 * (fraction | (uint64_t)(biased > 0) << 52);
    int n_halvings = 1077 - (biased ? biased : 1); /* x is quarters / 2^n_halvings */
    int places = (n_halvings * 78913 >> 18) + 2;   /* the fraction is log10(2) */
    int shift = n_halvings - places;
    int n_limbs = power_of_five(places, power);
    /* Below 2, neither bound is ever whole, so it is no matter whether they belong to x. */
    uint64_t low = scale(quarters - (fraction || biased <= 1 ? 2 : 1), power, n_limbs, shift);
    uint64_t high = scale(quarters + 2, power, n_limbs, shift);
    uint64_t digits = scale(quarters, power, n_limbs, shift);
    uint64_t dropped = 0;
    bool has_more = __builtin_ctzll(quarters) < shift;
    for (; high / 10 > low / 10; places--) {
        has_more |= dropped != 0;
        dropped = digits % 10;
        digits /= 10;
        low /= 10;
        high /= 10;
    }
    *n_places = places;
    return digits + (digits == low || dropped > 5 || (dropped == 5 && (has_more || digits % 2)));
}

/* As `repr` lays out digits that do not end in 0. The last of them counts 10^exponent. */
static uint8_t *write_decimal(uint64_t digits, int exponent, uint8_t *out) {
    int n_digits = 1;
    for (uint64_t limit = 10; digits >= limit; limit *= 10) n_digits++;
    exponent += n_digits - 1;
    bool is_plain = exponent >= -4 && exponent < 16;
    int n_whole = is_plain && exponent > 0 ? 1 + exponent : 1;
    if (is_plain && exponent < 0) n_digits -= exponent;
    for (; is_plain && n_digits <= n_whole; n_digits++) digits *= 10;
    write_digits(digits, n_digits, out + 1);
    for (int i = 0; i < n_whole; i++) out[i] = out[i + 1];
    out[n_whole] = '.';
    out += n_digits + (n_digits > 1);
    if (is_plain) return out;
    memcpy(out, exponent < 0 ? "e-" : "e+", 2);
    return write_digits((uint64_t)abs(exponent), abs(exponent) < 100 ? 2 : 3, out + 2);
}

uint8_t *fs_write_shortest(double x, uint8_t *out) {
    if (x == 0 || x == 1) return (uint8_t *)memcpy(out, x == 1 ? "1.0" : "0.0", 3) + 3;
    int n_places;
    uint64_t digits = shortest_digits(x, &n_places);
    return write_decimal(digits, -n_places, out);
}

/* A positive x rounds to the result / 10^n_places. */
static uint64_t significant_digits(double x, int n_digits, int *n_places) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int places = *n_places = n_digits - 1 - (int)floor(log10(x));
    if (abs(places) < (int)(sizeof exact / sizeof *exact)) {
        /* It is rounded once, which may move it onto a tie, but never across one. */
        double scaled = places < 0 ? x / exact[-places] : x * exact[places];
        uint64_t whole = (uint64_t)scaled;
        double half = (double)whole + 0.5;
        if (scaled >= exact[n_digits - 1] && scaled <= exact[n_digits] && scaled != half)
            return whole + (scaled > half);
    }
    char text[48], *p = text; /* the point is the locale's */
    uint64_t digits = 0;
    snprintf(text, sizeof text, "%.*e", n_digits - 1, x);
    for (; *p != 'e'; p++)
        if (*p >= '0' && *p <= '9') digits = 10 * digits + (uint64_t)(*p - '0');
    *n_places = n_digits - 1 - atoi(p + 1);
    return digits;
}

uint8_t *fs_write_significant(double x, int n_digits, uint8_t *out) {
    if (fabs(x) < DBL_MIN) return fs_write_shortest(0, out);
    if (x < 0) *out++ = '-';
    int n_places;
    uint64_t digits = significant_digits(fabs(x), n_digits, &n_places);
    for (; digits % 10 == 0; digits /= 10) n_places--;
    return write_decimal(digits, -n_places, out);
}
