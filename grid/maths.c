// The sine, cosine and exponential by range reduction and Taylor series, and hashed noise.
#include "grid/maths.h"

// sin(x + quarters pi / 2).
static double shifted_sine(double x, int quarters) {
    const double half_pi = 0x1.921fb54442d18p0, half_pi_rest = 0x1.1a62633145c07p-54;
    const double turns = floor(x / half_pi + 0.5);
    const double r = fma(-turns, half_pi_rest, fma(-turns, half_pi, x));
    const int64_t quadrant = ((int64_t)turns + quarters) & 3;
    const int odd = quadrant % 2 == 0; // whether the series has the odd powers
    double sum = 1;
    for (int n = 18 + odd; n > 1; n -= 2)
        sum = 1 - sum * r * r / (n * (n - 1));
    sum *= odd ? r : 1;
    return quadrant < 2 ? sum : -sum;
}

double hc_sin(double x) {
    return shifted_sine(x, 0);
}

double hc_cos(double x) {
    return shifted_sine(x, 1);
}

// exp(x) - 1, for |x| up to ln(2) / 2.
static double exp_series(double x) {
    static const double per_factorial[] = {
        1.0 / 87178291200, 1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800,
        1.0 / 362880,      1.0 / 40320,      1.0 / 5040,      1.0 / 720,      1.0 / 120,
        1.0 / 24,          1.0 / 6,          1.0 / 2};
    double sum = 0;
    for (size_t n = 0; n < sizeof per_factorial / sizeof per_factorial[0]; n++)
        sum = fma(sum, x, per_factorial[n]);
    return fma(sum * x, x, x);
}

double hc_exp(double x) {
    const double ln2 = 0x1.62e42fefa39efp-1, ln2_rest = 0x1.abc9e3b39803fp-56;
    if (!(fabs(x) < 700))
        return x < 0 ? 0 : x * INFINITY;
    const double doublings = floor(x / ln2 + 0.5);
    const double r = fma(-doublings, ln2_rest, fma(-doublings, ln2, x));
    return ldexp(1 + exp_series(r), (int)doublings);
}

double hc_tanh(double x) {
    const double exponent = -2 * fabs(x);
    const double less_one = exponent > -0.34 ? exp_series(exponent) : hc_exp(exponent) - 1;
    return copysign(less_one / (less_one + 2), x);
}

double hc_noise(uint64_t seed, int i, int j, int k) {
    uint64_t word = hc_hash(seed + 0x9e3779b97f4a7c15U);
    word = hc_hash(word + (uint64_t)i);
    word = hc_hash(word + (uint64_t)j);
    word = hc_hash(word + (uint64_t)k);
    return (double)(word >> 11) * 0x1p-52 - 1;
}
