// Phases, pairs, private values and tallies: right on every back end, and a misuse is caught on the
// one that checks. That is the stand-in if this program has it, and else the emulated device.
#include "grid/maths.h"
#include "grid/words.h"
#include "verify/tests/support/fatal.h"
#include "verify/tests/support/vocabulary.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { NX = 45, NY = 19, NZ = 3, CELLS = NX * NY }; // whole and part tiles on every back end

static hc_backend checking_backend(void) {
    return hc_gpu_is_stand_in() ? HC_BACKEND_GPU : HC_BACKEND_EMULATED;
}

static hc_device *open_device(hc_backend backend) {
    hc_device_settings settings = hc_device_defaults();
    settings.backend = backend;
    hc_error error;
    hc_device *device = hc_device_open(&settings, &error);
    assert_non_null(device);
    return device;
}

// Small whole numbers, whose sums are exact. The halo holds 0.
static int input(int i, int j, int k) {
    return i < NX && k >= 0 ? (i * 7 + j * 13 + k * 29) % 31 : 0;
}

static int wrong_cells(hc_backend backend, hc_misuse misuse) {
    hc_device *device = open_device(backend);
    const hc_layout layout = hc_layout_of(NX, NY, 1);
    hc_field in = hc_field_create(device, "in", layout, NZ, 1);
    hc_field out = hc_field_create(device, "out", layout, 1, 1);
    hc_real values[NZ * CELLS];
    for (int n = 0; n < NZ * CELLS; n++)
        values[n] = (hc_real)input(n % NX, n / NX % NY, n / CELLS);
    hc_field_upload(device, &in, 0, NZ, 0, values);
    const hc_launch launch = hc_launch_on(device, &layout, (hc_box){0, 0, NX, NY}, NZ);
    hc_try_vocabulary(&launch, &(hc_try_vocabulary_args){misuse, in.at, out.at});

    hc_real *result = hc_field_read_level(device, &out, 0);
    int wrong = 0;
    for (int n = 0; n < CELLS; n++) {
        int expected = 0;
        for (int k = 0; k < NZ; k++)
            expected += 3 * (input(n % NX + 1, n / NX, k) - input(n % NX, n / NX, k - 1));
        wrong += result[n] != (hc_real)expected;
    }
    free(result);
    hc_field_destroy(device, &in);
    hc_field_destroy(device, &out);
    hc_device_close(device);
    return wrong;
}

static void a_right_kernel_is_right_everywhere(void **state) {
    (void)state;
    assert_int_equal(wrong_cells(HC_BACKEND_CPU, HC_NO_MISUSE), 0);
    assert_int_equal(wrong_cells(checking_backend(), HC_NO_MISUSE), 0);
}

static void mistakes_that_the_cpu_hides_give_other_bits(void **state) {
    (void)state;
    for (hc_misuse misuse = HC_PRIVATE_UNSET; misuse < HC_MISUSES; misuse++) {
        if (misuse != HC_PRIVATE_UNSET)
            assert_int_equal(wrong_cells(HC_BACKEND_CPU, misuse), 0);
        assert_true(wrong_cells(checking_backend(), misuse) > 0);
    }
}

static hc_misuse current_misuse;

static void run_current_misuse(void) {
    wrong_cells(checking_backend(), current_misuse);
}

static void a_broken_rule_is_named(void **state) {
    (void)state;
    static const char *const messages[] = {[HC_PRIVATE_OF_NEIGHBOUR] = "outside its column",
                                           [HC_PRIVATE_ON_RIM] = "outside its column",
                                           [HC_PRIVATE_IN_LOOP] = "outside a term",
                                           [HC_TERM_WITHOUT_PHASE] =
                                               "HC_TERM stands outside a phase",
                                           [HC_LOOP_IN_PHASE] = "HC_EACH stands inside a phase",
                                           [HC_PHASE_IN_PHASE] = "a phase stands inside a phase",
                                           [HC_RIM_IN_STRIP] = "reaches beyond its phase",
                                           [HC_SOUTH_WITHOUT_THREADS] = "no threads there"};
    for (current_misuse = HC_NO_MISUSE + 1; current_misuse < HC_PRIVATE_UNSET; current_misuse++) {
        const hc_error outcome = hc_outcome_of(run_current_misuse);
        assert_int_equal(outcome.status, HC_EXIT_SYSTEM);
        assert_non_null(strstr(outcome.text, messages[current_misuse]));
    }
}

// The terms have both signs and many sizes, so the threads of a warp have several words, and carry.
static void a_tally_has_the_words_of_the_sum_on_the_host(void **state) {
    (void)state;
    hc_device *device = open_device(checking_backend());
    const hc_layout layout = hc_layout_of(NX, NY, 0);
    hc_field in = hc_field_create(device, "in", layout, 1, 1);
    hc_words words = hc_words_create(device, HC_EXACT_WORDS);
    hc_real values[CELLS];
    hc_exact expected = {0};
    for (int n = 0; n < CELLS; n++) {
        values[n] = n % 5 == 0 ? 0 : (hc_real)ldexp(hc_noise(1, n, 0, 0), n % 3 * 40 - 40);
        hc_exact_add(&expected, values[n]);
    }
    hc_field_upload(device, &in, 0, 1, 0, values);
    hc_words_clear(&words);
    const hc_launch launch = hc_launch_on(device, &layout, (hc_box){0, 0, NX, NY}, 1);
    hc_try_sum(&launch, &(hc_try_sum_args){in.at, (hc_exact *)words.word});
    assert_memory_equal(hc_words_read(&words), expected.word, sizeof expected.word);
    hc_words_destroy(&words);
    hc_field_destroy(device, &in);
    hc_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broken_rule_is_named),
        cmocka_unit_test(a_right_kernel_is_right_everywhere),
        cmocka_unit_test(mistakes_that_the_cpu_hides_give_other_bits),
        cmocka_unit_test(a_tally_has_the_words_of_the_sum_on_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
