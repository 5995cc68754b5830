// Where the triad's arrays lie. A ceiling that is measured too low flatters every kernel.
#include "verify/roofline/roofline.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { PAGE = 4096, MOST_ROWS = 1 << 19 };

// The address within a page chooses the first cache's set, and part of the others' sets.
static void no_two_arrays_start_near_one_place_in_a_page(void **state) {
    (void)state;
    for (int rows = 1; rows <= MOST_ROWS; rows++) {
        const size_t apart = sizeof(hc_real) * hc_ceiling_layout(rows).plane;
        assert_in_range(apart % PAGE, 256, PAGE - 256);
        assert_in_range(2 * apart % PAGE, 256, PAGE - 256);
    }
}

static void arrays_are_aligned_and_do_not_overlap(void **state) {
    (void)state;
    for (int rows = 1; rows <= MOST_ROWS; rows++) {
        const hc_layout layout = hc_ceiling_layout(rows);
        assert_true(layout.plane >= layout.pitch * rows && layout.pitch >= layout.nx);
        assert_int_equal(sizeof(hc_real) * layout.plane % HC_ALIGNMENT, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_arrays_start_near_one_place_in_a_page),
        cmocka_unit_test(arrays_are_aligned_and_do_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
