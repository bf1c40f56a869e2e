#include "decimals.h"

#include <math.h>
#include <stdbool.h>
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

uint8_t *fs_write_shortest(double x, uint8_t *out) {
    if (x == 0 || x == 1) return (uint8_t *)memcpy(out, x == 1 ? "1.0" : "0.0", 3) + 3;
    int n_places;
    int n_digits = 1;
    uint64_t digits = shortest_digits(x, &n_places);
    for (uint64_t limit = 10; digits >= limit; limit *= 10) n_digits++;
    int exponent = n_places - n_digits + 1; /* without its minus */
    if (exponent <= 4) n_digits = n_places + 1;
    write_digits(digits, n_digits, out + 1);
    out[0] = out[1];
    out[1] = '.';
    out += n_digits + (n_digits > 1);
    if (exponent <= 4) return out;
    memcpy(out, "e-", 2);
    return write_digits((uint64_t)exponent, exponent < 100 ? 2 : 3, out + 2);
}
