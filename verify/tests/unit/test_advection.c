// The advection schemes' face values, against their textbook forms.
#include "physics/terms/advection.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static hc_real value(hc_scheme scheme, const hc_real q[6], hc_real transport) {
    const hc_stencil stencil = hc_stencil_along(scheme, q + 3, 1), both[2] = {stencil, stencil};
    hc_real values[2], swapped[2];
    hc_face_values(scheme, both, (hc_real[]){transport, -transport}, values);
    hc_face_values(scheme, both, (hc_real[]){-transport, transport}, swapped);
    assert_true(values[0] == swapped[1] && values[1] == swapped[0]);
    return values[0];
}

// WENO-Z as Borges et al. (2008) write it, for flow from cell c to cell d.
static double textbook_weno(double a, double b, double c, double d, double e) {
    const double beta[] = {13.0 / 12 * pow(a - 2 * b + c, 2) + pow(a - 4 * b + 3 * c, 2) / 4,
                           13.0 / 12 * pow(b - 2 * c + d, 2) + pow(b - d, 2) / 4,
                           13.0 / 12 * pow(c - 2 * d + e, 2) + pow(3 * c - 4 * d + e, 2) / 4};
    const double candidate[] = {(2 * a - 7 * b + 11 * c) / 6, (5 * c + 2 * d - b) / 6,
                                (2 * c + 5 * d - e) / 6};
    const double ideal[] = {0.1, 0.6, 0.3};
    double sum = 0, weights = 0;
    for (int n = 0; n < 3; n++) {
        const double weight = ideal[n] * (1 + pow((beta[0] - beta[2]) / (beta[n] + 1e-20), 2));
        sum += weight * candidate[n];
        weights += weight;
    }
    return sum / weights;
}

static void schemes_match_their_textbook_forms(void **state) {
    (void)state;
    const double limit = 64 * HC_EPSILON;
    for (int n = 0; n < 5000; n++) {
        hc_real q[6];
        for (int i = 0; i < 6; i++)
            q[i] = HC_R(hc_noise(3, i, n, 0));
        assert_true(fabs(value(HC_CENTERED2, q, 1) - (q[2] + q[3]) / 2.0) < limit);
        assert_true(fabs(value(HC_UPWIND3, q, 1) - (5.0 * q[2] + 2.0 * q[3] - q[1]) / 6) < limit);
        assert_true(fabs(value(HC_UPWIND3, q, -1) - (5.0 * q[3] + 2.0 * q[2] - q[4]) / 6) < limit);
        assert_true(fabs(value(HC_WENO5, q, 1) - textbook_weno(q[0], q[1], q[2], q[3], q[4])) <
                    limit);
        assert_true(fabs(value(HC_WENO5, q, -1) - textbook_weno(q[5], q[4], q[3], q[2], q[1])) <
                    limit);
    }
}

// These are where the weights overflow or divide zero by zero, in single precision first.
static void weno_keeps_flat_fields_and_steps(void **state) {
    (void)state;
    const hc_real heights[] = {0, HC_R(1e-30), HC_R(1e-6), 25, HC_R(1e6)};
    for (int n = 0; n < 5; n++)
        for (int edge = 0; edge < 6; edge++) {
            hc_real q[6];
            for (int i = 0; i < 6; i++)
                q[i] = i < edge ? 0 : heights[n];
            // Below the floor on the smoothness indicator, a step is smooth and the scheme is
            // linear.
            const double limit = (n == 1 ? 0.5 : n == 2 ? 1e-6 : 8 * HC_EPSILON) * heights[n];
            assert_true(hc_abs(value(HC_WENO5, q, 1) - q[2]) <= limit);
            assert_true(hc_abs(value(HC_WENO5, q, -1) - q[3]) <= limit);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(schemes_match_their_textbook_forms),
        cmocka_unit_test(weno_keeps_flat_fields_and_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
