// The project's own elementary functions, against the C library's, and the grid's geometry.
#include "grid/box.h"
#include "grid/maths.h"
#include "grid/shape.h"
#include "physics/terms/density.h"

#include <float.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void functions_match_the_library(void **state) {
    (void)state;
    for (int n = 0; n < 20000; n++) {
        const double x = 40 * hc_noise(1, n, 0, 0), far = 1e4 * x, tiny = 1e-9 * x;
        assert_true(fabs(hc_sin(x) - sin(x)) <= 2 * DBL_EPSILON);
        assert_true(fabs(hc_cos(far) - cos(far)) <= 2 * DBL_EPSILON);
        assert_true(fabs(hc_exp(x) / exp(x) - 1) <= 2 * DBL_EPSILON);
        assert_true(fabs(hc_tanh(x / 8) / tanh(x / 8) - 1) <= 4 * DBL_EPSILON);
        assert_true(fabs(hc_tanh(tiny) / tanh(tiny) - 1) <= 4 * DBL_EPSILON);
        const hc_real square = HC_R(exp(2 * x));
        assert_true(fabs(hc_sqrt(square) / sqrt(square) - 1) <= 2 * HC_EPSILON);
    }
    assert_true(hc_sqrt(0) == 0 && hc_exp(-1e4) == 0 && hc_tanh(1e4) == 1 && hc_sin(0) == 0);
}

static void noise_is_uniform(void **state) {
    (void)state;
    double sum = 0, squares = 0;
    for (int n = 0; n < 100000; n++) {
        const double x = hc_noise(7, n % 100, n / 100 % 100, n / 10000);
        assert_true(x >= -1 && x < 1);
        sum += x;
        squares += x * x;
    }
    assert_true(fabs(sum / 1e5) < 0.01 && fabs(squares / 1e5 - 1.0 / 3) < 0.01);
}

static double density(hc_real temperature, hc_real salinity) {
    return hc_teos10(hc_teos10_cubic(temperature, salinity), 1000);
}

// Roquet et al. (2015), appendix A.1: at 30 g/kg, 10 degrees C and 1000 dbar the density is
// 1027.45140 kg/m3, of which the vertical profile is 4.59763035. The expansion coefficients are
// a = 0.179646281 and b = 0.765555368.
static void density_meets_the_published_values(void **state) {
    (void)state;
    const double rounding = 4000 * HC_EPSILON;
    assert_true(fabs(density(10, 30) - (1027.45140 - 4.59763035)) < 5e-6 + rounding);
    const hc_real h = HC_R(sizeof(hc_real) == 8 ? 1e-3 : 0.5);
    const double a = (density(10 - h, 30) - density(10 + h, 30)) / (2 * h);
    const double b = (density(10, 30 + h) - density(10, 30 - h)) / (2 * h);
    assert_true(fabs(a - 0.179646281) < 1e-8 + rounding / h);
    assert_true(fabs(b - 0.765555368) < 1e-8 + rounding / h);
}

static void stretched_levels_fill_the_depth(void **state) {
    (void)state;
    const hc_shape shape = {.nz = 15, .depth = 4000, .stretch = 12};
    double total = 0;
    for (int k = 0; k < shape.nz; k++) {
        assert_int_equal(hc_shape_wet_levels(&shape, total + 0.49 * hc_shape_dz(&shape, k)), k);
        assert_int_equal(hc_shape_wet_levels(&shape, total + 0.51 * hc_shape_dz(&shape, k)), k + 1);
        total += hc_shape_dz(&shape, k);
    }
    assert_true(fabs(total - 4000) < 1e-11);
    assert_true(fabs(hc_shape_dz(&shape, 14) / hc_shape_dz(&shape, 0) - 12) < 1e-13);
}

static void a_frame_and_its_inside_cover_each_cell_once(void **state) {
    (void)state;
    const hc_box outer = {-1, -1, 9, 7};
    for (int n = 0; n < 625; n++) {
        const hc_box inner = hc_box_grow(outer, -(n % 5), -(n / 5 % 5), -(n / 25 % 5), -(n / 125));
        const hc_region frame = hc_region_between(outer, inner);
        assert_int_equal(hc_region_cells(frame) + hc_box_cells(inner), 63);
        for (int cell = 0; cell < 63; cell++) {
            const hc_box one = {cell % 9 - 1, cell / 9 - 1, 1, 1};
            int64_t covered = hc_box_cells(hc_box_overlap(one, inner));
            for (int b = 0; b < frame.count; b++)
                covered += hc_box_cells(hc_box_overlap(one, frame.box[b]));
            assert_int_equal(covered, 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_match_the_library),
        cmocka_unit_test(noise_is_uniform),
        cmocka_unit_test(density_meets_the_published_values),
        cmocka_unit_test(stretched_levels_fill_the_depth),
        cmocka_unit_test(a_frame_and_its_inside_cover_each_cell_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
