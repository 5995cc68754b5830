// Slow members of made-up groups, and changes in made-up series.
#include "grid/maths.h"
#include "verify/bench/series.h"
#include "verify/diagnose/speeds.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { RANKS = 10000, REPEATS = 48 };

static double uniform(uint64_t *state) {
    return ((double)(hc_hash(++*state) >> 11) + 0.5) * 0x1p-53;
}

static double normal(uint64_t *state) {
    const double radius = sqrt(-2 * log(uniform(state)));
    return radius * cos(2 * M_PI * uniform(state));
}

// One sample in fifty is held up badly.
static hc_timing sample_rank(double speed, double noise, uint64_t *random) {
    double seconds[REPEATS];
    for (int n = 0; n < REPEATS; n++)
        seconds[n] = speed * (1 + noise * normal(random)) * (uniform(random) < 0.02 ? 5 : 1);
    return hc_timing_of(seconds, REPEATS, HC_FAST_REPEATS);
}

// `spread` is the lasting difference of healthy ranks, and `noise` that of their samples.
static void find_three(double spread, double noise, double slowdown) {
    static hc_timing ranks[RANKS];
    for (uint64_t seed = 0; seed < 5; seed++) {
        uint64_t random = seed << 32;
        const bool planted[RANKS] = {[0] = true, [4321] = true, [RANKS - 1] = true};
        for (int rank = 0; rank < RANKS; rank++)
            ranks[rank] = sample_rank(planted[rank] ? slowdown : 1 + spread * normal(&random),
                                      noise, &random);
        const hc_threshold threshold = hc_threshold_of(ranks, RANKS, HC_RULE_FOR_RANKS);
        for (int rank = 0; rank < RANKS; rank++)
            assert_int_equal(hc_judge(ranks[rank], threshold) == HC_SLOW, planted[rank]);
        assert_true(threshold.detectable < slowdown);
    }
}

static void three_ranks_a_tenth_slower_among_ten_thousand(void **state) {
    (void)state;
    find_three(0, 0.02, 1.1);
    find_three(0.01, 0.02, 1.1);
}

static void the_limit_widens_with_the_spread(void **state) {
    (void)state;
    find_three(0.05, 0.05, 1.6);
}

// In 19 runs of 20, less three deviations of the binomial count.
static void what_is_stated_as_detectable_is_detected(void **state) {
    (void)state;
    enum { MEMBERS = 100, RUNS = 200 };
    uint64_t random = 0;
    int found = 0;
    double mean_stated = 0;
    for (int run = 0; run < RUNS; run++) {
        hc_timing ranks[MEMBERS];
        for (int rank = 0; rank < MEMBERS; rank++)
            ranks[rank] = sample_rank(1, 0.1, &random);
        const double stated = hc_threshold_of(ranks, MEMBERS, HC_RULE_FOR_RANKS).detectable;
        ranks[0] = sample_rank(stated, 0.1, &random);
        found += hc_judge(ranks[0], hc_threshold_of(ranks, MEMBERS, HC_RULE_FOR_RANKS)) == HC_SLOW;
        mean_stated += stated / RUNS;
    }
    assert_in_range(found, 181, RUNS);
    // Theory gives the quantile an error of 3.3%, and 4.8 + 2 such errors make a factor of 1.25.
    // The estimate of the error is meant to be high rather than low, but not twice as high.
    assert_true(mean_stated > 1.25 && mean_stated < 1.25 * 1.25);
}

static hc_timing steady(float seconds, int samples) {
    return (hc_timing){samples, seconds, seconds, seconds};
}

static void small_groups_have_a_healthy_standard(void **state) {
    (void)state;
    hc_timing members[10];
    for (int n = 0; n < 10; n++)
        members[n] = steady(n < 3 ? 1 : 2, 4);
    assert_true(hc_threshold_of(members + 2, 3, HC_RULE_FOR_RANKS).typical == 1); // the fastest
    assert_true(hc_threshold_of(members, 10, HC_RULE_FOR_RANKS).typical == 2);    // the median
    const hc_threshold pairs = hc_threshold_of(members, 10, (hc_rule){1.2, .of_pairs = true});
    assert_true(pairs.typical == 1 && hc_judge(members[9], pairs) == HC_SLOW);
    assert_int_equal(hc_judge(steady(2, 1), pairs), HC_CLOSE); // one sample proves nothing
    assert_int_equal(hc_judge(steady(1.15F, 4), pairs), HC_CLOSE);
    assert_int_equal(hc_judge(steady(1.05F, 4), pairs), HC_NORMAL);
    members[0] = members[1] = steady(0.3F, 4); // two lucky pairs
    const hc_threshold lucky = hc_threshold_of(members, 10, (hc_rule){1.2, .of_pairs = true});
    assert_int_equal(hc_judge(members[9], lucky), HC_SLOW);
}

static void a_given_limit_holds_the_least_sample(void **state) {
    (void)state;
    const hc_timing members[] = {steady(1, 4), {4, 1.3F, 9, 9}, steady(1.4F, 4)};
    const hc_threshold threshold = hc_threshold_of(members, 3, (hc_rule){5, .given = 1.35});
    assert_int_equal(hc_judge(members[1], threshold), HC_NORMAL);
    assert_int_equal(hc_judge(members[2], threshold), HC_SLOW);
}

static void a_tie_is_no_majority(void **state) {
    (void)state;
    uint64_t winner;
    assert_true(hc_commonest((uint64_t[]){7, 3, 7, 9}, 4, &winner) && winner == 7);
    assert_true(hc_commonest((uint64_t[]){5}, 1, &winner) && winner == 5);
    assert_false(hc_commonest((uint64_t[]){7, 3, 7, 3, 9}, 5, &winner));
}

// A hundred points a second apart, with 3% of noise. Those from `first` to `end` are slower.
static int changes_with(int first, int end, double slowdown, uint64_t seed, int *at) {
    hc_interval points[100];
    for (int n = 0; n < 100; n++)
        points[n] = (hc_interval){
            n + 1, 10, (n >= first && n < end ? slowdown : 1) * (1 + 0.03 * normal(&seed))};
    return hc_find_rate_changes(points, 100, at);
}

static void lasting_changes_of_rate_are_placed(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        int at[HC_MOST_RATE_CHANGES];
        assert_int_equal(changes_with(0, 0, 1, seed << 32, at), 0);
        assert_int_equal(changes_with(40, 41, 10, seed << 32, at), 0); // a spike
        assert_true(changes_with(50, 100, 1.3, seed << 32, at) == 1 && at[0] == 50);
        assert_true(changes_with(97, 100, 50, seed << 32, at) == 1 && at[0] == 97);
        assert_true(changes_with(40, 55, 2, seed << 32, at) == 2 && at[0] == 40 && at[1] == 55);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_ranks_a_tenth_slower_among_ten_thousand),
        cmocka_unit_test(the_limit_widens_with_the_spread),
        cmocka_unit_test(what_is_stated_as_detectable_is_detected),
        cmocka_unit_test(small_groups_have_a_healthy_standard),
        cmocka_unit_test(a_given_limit_holds_the_least_sample),
        cmocka_unit_test(a_tie_is_no_majority),
        cmocka_unit_test(lasting_changes_of_rate_are_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
