// Exact sums against IEEE arithmetic, which rounds one addition or division exactly, and against
// 128-bit integers.
#include "grid/exact.h"
#include "grid/maths.h"

#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { TRIALS = 50000 };

static uint64_t next_random(void) {
    static uint64_t count;
    return hc_hash(++count);
}

// Either sign, 53 random bits, and a scale of 2^least to 2^(least + range).
static double random_double(int least, int range) {
    const double mantissa = (double)((int64_t)next_random() >> 10);
    return ldexp(mantissa, least - 53 + (int)(next_random() % range));
}

static double sum_of(const double *terms, int count, int divisor) {
    hc_exact sum = {0};
    for (int n = 0; n < count; n++)
        hc_exact_add(&sum, terms[n]);
    return hc_exact_round(&sum, divisor);
}

static void assert_same(double found, double expected) {
    if (found != expected)
        fail_msg("%a is not %a", found, expected);
}

static void two_terms_round_as_the_hardware_does(void **state) {
    (void)state;
    for (int n = 0; n < TRIALS; n++) {
        const int least = -1090 + (int)(next_random() % 2050);
        const double terms[] = {random_double(least, 60), random_double(least, 60)};
        assert_same(sum_of(terms, 2, 1), terms[0] + terms[1]);
    }
}

static void a_quotient_rounds_as_the_hardware_does(void **state) {
    (void)state;
    for (int n = 0; n < TRIALS; n++) {
        const double term = n % 2 ? random_double(-1080, 70) : random_double(-1000, 2000);
        const int divisor = 1 + (int)(next_random() % (n % 3 ? 8 : INT32_MAX));
        assert_same(sum_of(&term, 1, divisor), term / divisor);
    }
}

static void many_terms_match_integers_and_copies_change_no_bit(void **state) {
    (void)state;
    enum { TERMS = 1000, COPIES = 7 };
    static double terms[COPIES * TERMS];
    __extension__ __int128 total = 0;
    for (int n = 0; n < TERMS; n++) {
        const double whole = random_double(53, 50);
        total += __extension__(__int128) whole;
        for (int copy = 0; copy < COPIES; copy++)
            terms[copy * TERMS + n] = ldexp(whole, -70);
    }
    assert_same(sum_of(terms, TERMS, 1), ldexp((double)total, -70));
    assert_same(sum_of(terms, COPIES * TERMS, COPIES), ldexp((double)total, -70));
}

static void the_extremes_are_kept(void **state) {
    (void)state;
    const double terms[] = {DBL_MAX, DBL_MAX, -DBL_TRUE_MIN, -DBL_MAX, -DBL_MAX};
    assert_same(sum_of(terms, 5, 1), -DBL_TRUE_MIN);
    assert_same(sum_of(terms, 2, 1), INFINITY);
    assert_same(sum_of(terms, 2, 2), DBL_MAX);
    assert_same(sum_of(terms, 0, 1), 0);
    assert_same(sum_of((double[]){1, 0x1p-53, 0x1p-900}, 3, 1), 1 + 0x1p-52);
}

static void a_term_that_is_not_finite_gives_nan(void **state) {
    (void)state;
    assert_true(isnan(sum_of((double[]){1, NAN}, 2, 1)));
    assert_true(isnan(sum_of((double[]){INFINITY, -INFINITY}, 2, 1)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_terms_round_as_the_hardware_does),
        cmocka_unit_test(a_quotient_rounds_as_the_hardware_does),
        cmocka_unit_test(many_terms_match_integers_and_copies_change_no_bit),
        cmocka_unit_test(the_extremes_are_kept),
        cmocka_unit_test(a_term_that_is_not_finite_gives_nan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
