// Carrying, dividing and rounding the words of an exact sum, for host code and for kernels.
#pragma once

#include "grid/exact.h"

#include <math.h>
#include <stdbool.h>

enum { HC_TOP_DIGIT = HC_EXACT_DIGITS - 1, HC_LEAST_EXPONENT = -1074, HC_MANTISSA_BITS = 53 };

// Leaves every digit in [0, 2^32) but the top one, which keeps the sign.
HC_SHARED void hc_exact_carry_digits(hc_word *digit) {
    for (int n = 0; n < HC_TOP_DIGIT; n++) {
        digit[n + 1] += (hc_word)((int64_t)digit[n] >> 32);
        digit[n] &= 0xffffffffU;
    }
}

// Long division, which returns the remainder.
HC_SHARED hc_word hc_long_division(hc_word *digit, int top, hc_word divisor) {
    hc_word remainder = 0;
    for (int n = top; n >= 0; n--) {
        const hc_word part = remainder << 32 | digit[n];
        digit[n] = part / divisor;
        remainder = part % divisor;
    }
    return remainder;
}

HC_SHARED int hc_highest_digit(const hc_word *digit) {
    int top = HC_TOP_DIGIT;
    while (top > 0 && digit[top] == 0)
        top--;
    return top;
}

// The bits from bit `first` up, of which there are at most 64.
HC_SHARED hc_word hc_bits_from(const hc_word *digit, int first) {
    const int n = first / 32, shift = first % 32;
    const hc_word upper = (n + 1 <= HC_TOP_DIGIT ? digit[n + 1] : 0) |
                          (n + 2 <= HC_TOP_DIGIT ? digit[n + 2] : 0) << 32;
    return digit[n] >> shift | upper << (32 - shift);
}

HC_SHARED bool hc_any_bit_below(const hc_word *digit, int bit) {
    bool any = digit[bit / 32] & ((1ULL << bit % 32) - 1);
    for (int n = 0; n < bit / 32; n++)
        any |= digit[n] != 0;
    return any;
}

HC_SHARED double hc_round_magnitude(hc_word *digit, hc_word divisor) {
    const hc_word remainder =
        divisor > 1 ? hc_long_division(digit, hc_highest_digit(digit), divisor) : 0;
    const int top = hc_highest_digit(digit);
    const int length = 32 * top + 64 - __builtin_clzll(digit[top] | 1);
    const int dropped = length > HC_MANTISSA_BITS ? length - HC_MANTISSA_BITS : 0;
    const hc_word kept = hc_bits_from(digit, dropped);

    // Whether what is dropped reaches half of the last place kept, and whether it goes beyond.
    const bool half = dropped ? hc_bits_from(digit, dropped - 1) & 1 : 2 * remainder >= divisor;
    const bool more =
        dropped ? remainder || hc_any_bit_below(digit, dropped - 1) : 2 * remainder > divisor;
    return ldexp((double)(kept + (half && (more || kept & 1))), dropped + HC_LEAST_EXPONENT);
}

// As hc_exact_round, but it overwrites the sum's words.
HC_SHARED double hc_exact_round_in_place(hc_word *word, int divisor) {
    if (word[HC_EXACT_NON_FINITE])
        return NAN;
    hc_exact_carry_digits(word);
    const bool negative = (int64_t)word[HC_TOP_DIGIT] < 0;
    if (negative) {
        for (int n = 0; n <= HC_TOP_DIGIT; n++)
            word[n] = -word[n];
        hc_exact_carry_digits(word);
    }
    const double magnitude = hc_round_magnitude(word, (hc_word)divisor);
    return negative ? -magnitude : magnitude;
}
