// The memory test finds what is planted, at the place where it is, and nothing else.
#include "verify/diagnose/sweep.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static hc_device *open_device(hc_backend backend) {
    hc_device_settings settings = hc_device_defaults();
    settings.backend = backend;
    hc_error error;
    return hc_device_open(&settings, &error);
}

static void test_all_patterns(hc_sweep *sweep) {
    for (int pattern = 0; pattern < HC_PATTERNS; pattern++)
        hc_sweep_test(sweep, pattern);
}

// Of each pair of patterns, one has the value at which the bit is stuck.
static void locate_stuck_bits(hc_backend backend) {
    hc_device *device = open_device(backend);
    uint64_t bits_seen = 0;
    for (uint64_t seed = 0; seed <= 100; seed++) {
        hc_sweep sweep = {device, .injects = seed > 0, .seed = seed};
        hc_sweep_grow(&sweep, 1);
        hc_sweep_grow(&sweep, 100000);
        hc_sweep_grow(&sweep, 50000);
        test_all_patterns(&sweep);
        assert_int_equal(sweep.wrong_words, seed > 0 ? HC_PATTERNS / 2 : 0);
        const hc_wrong_bit stuck = seed > 0 ? hc_sweep_stuck_bit(&sweep) : (hc_wrong_bit){0};
        assert_memory_equal(&sweep.first, &stuck, sizeof stuck);
        bits_seen |= 1ULL << stuck.bit;
        hc_sweep_destroy(&sweep);
    }
    assert_true(__builtin_popcountll(bits_seen) > 40); // 51 are expected
    hc_device_close(device);
}

static void stuck_bits_are_located_on_the_cpu(void **state) {
    (void)state;
    locate_stuck_bits(HC_BACKEND_CPU);
}

static void stuck_bits_are_located_on_a_device(void **state) {
    (void)state;
    locate_stuck_bits(HC_BACKEND_EMULATED);
}

// A broken address line makes two addresses share one cell, as two maps of one file do. Only the
// two patterns of addresses can see that.
static void addresses_that_share_cells_are_found(void **state) {
    (void)state;
    const int file = memfd_create("cells", 0);
    assert_int_equal(ftruncate(file, HC_LEAST_BLOCK), 0);
    hc_block blocks[2];
    for (int n = 0; n < 2; n++)
        blocks[n] =
            (hc_block){mmap(NULL, HC_LEAST_BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0),
                       HC_LEAST_BLOCK};
    hc_sweep sweep = {open_device(HC_BACKEND_CPU), .blocks = 2, .block = blocks};
    test_all_patterns(&sweep);
    assert_int_equal(sweep.wrong_words, 2 * HC_LEAST_BLOCK / sizeof(hc_word));
    hc_device_close(sweep.device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(stuck_bits_are_located_on_the_cpu),
                                       cmocka_unit_test(stuck_bits_are_located_on_a_device),
                                       cmocka_unit_test(addresses_that_share_cells_are_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
