// Carrying, dividing and rounding exact sums.
#include "grid/exact.h"

#include <math.h>
#include <stdbool.h>

enum { TOP = HC_EXACT_DIGITS - 1, LEAST_EXPONENT = -1074, MANTISSA_BITS = 53 };

void hc_exact_add(hc_exact *sum, double x) {
    const hc_exact_term term = hc_exact_term_of(x);
    sum->word[term.first] += term.low;
    sum->word[term.first + 1] += term.middle;
    sum->word[term.first + 2] += term.high;
}

// Leaves every digit in [0, 2^32) but the top one, which keeps the sign.
void hc_exact_carry(hc_exact *sum) {
    for (int n = 0; n < TOP; n++) {
        sum->word[n + 1] += (hc_word)((int64_t)sum->word[n] >> 32);
        sum->word[n] &= 0xffffffffU;
    }
}

// Long division, which returns the remainder.
static hc_word divide(hc_word *digit, int top, hc_word divisor) {
    hc_word remainder = 0;
    for (int n = top; n >= 0; n--) {
        const hc_word part = remainder << 32 | digit[n];
        digit[n] = part / divisor;
        remainder = part % divisor;
    }
    return remainder;
}

static int highest_digit(const hc_word *digit) {
    int top = TOP;
    while (top > 0 && digit[top] == 0)
        top--;
    return top;
}

// The bits from bit `first` up, of which there are at most 64.
static hc_word bits_from(const hc_word *digit, int first) {
    const int n = first / 32, shift = first % 32;
    const hc_word upper = (n + 1 <= TOP ? digit[n + 1] : 0) | (n + 2 <= TOP ? digit[n + 2] : 0)
                                                                  << 32;
    return digit[n] >> shift | upper << (32 - shift);
}

static bool any_bit_below(const hc_word *digit, int bit) {
    bool any = digit[bit / 32] & ((1ULL << bit % 32) - 1);
    for (int n = 0; n < bit / 32; n++)
        any |= digit[n] != 0;
    return any;
}

static double round_magnitude(hc_word *digit, hc_word divisor) {
    const hc_word remainder = divisor > 1 ? divide(digit, highest_digit(digit), divisor) : 0;
    const int top = highest_digit(digit);
    const int length = 32 * top + 64 - __builtin_clzll(digit[top] | 1);
    const int dropped = length > MANTISSA_BITS ? length - MANTISSA_BITS : 0;
    const hc_word kept = bits_from(digit, dropped);

    // Whether what is dropped reaches half of the last place kept, and whether it goes beyond.
    const bool half = dropped ? bits_from(digit, dropped - 1) & 1 : 2 * remainder >= divisor;
    const bool more =
        dropped ? remainder || any_bit_below(digit, dropped - 1) : 2 * remainder > divisor;
    return ldexp((double)(kept + (half && (more || kept & 1))), dropped + LEAST_EXPONENT);
}

double hc_exact_round(const hc_exact *sum, int divisor) {
    if (sum->word[HC_EXACT_NON_FINITE])
        return NAN;
    hc_exact copy = *sum;
    hc_exact_carry(&copy);
    const bool negative = (int64_t)copy.word[TOP] < 0;
    if (negative) {
        for (int n = 0; n <= TOP; n++)
            copy.word[n] = -copy.word[n];
        hc_exact_carry(&copy);
    }
    const double magnitude = round_magnitude(copy.word, (hc_word)divisor);
    return negative ? -magnitude : magnitude;
}
