// The implicit free surface is the solver's case of one level: its fused kernels and wide halo give
// the bits of column sweeps with an exchange before each.
// ranks: 1 4
#include "grid/maths.h"
#include "physics/solver/solver.h"
#include "verify/tests/support/model.h"
#include "verify/tests/support/world.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void build(const hc_solver_problem *problem, const hc_layout *layout, hc_real *top,
                  hc_real *west, hc_real *south) {
    const hc_launch launch = hc_grid_launch_2d(problem->grid, problem->grid->own);
    hc_build_operator(&launch, &(hc_build_operator_args){problem->grid->mesh, 1e8, layout->pitch,
                                                         top, west, south});
}

// Returns the own cells of x after a few iterations on noise, for the caller to free.
static hc_real *solve(const hc_model *model, bool fused) {
    const hc_solver_shape shape = {
        .settings = &model->settings, .nz = 1, .halo = fused ? HC_FUSED_HALO : 1, .fused = fused};
    hc_solver *solver = hc_solver_create(&(hc_solver_problem){
        .shape = shape, .domain = model->domain, .grid = &model->grid, .build = build});
    const hc_cg_vectors v = hc_solver_begin(solver);
    const hc_box place = model->grid.place;
    hc_real *noise = hc_allocate(hc_box_cells(place), sizeof *noise);
    for (int n = 0; n < hc_box_cells(place); n++)
        if (model->grid.wet_levels[n] > 0)
            noise[n] = HC_R(hc_noise(1, place.x + n % place.nx, place.y + n / place.nx, 0));
    hc_field r = solver->x;
    r.at = v.r;
    hc_field_upload(model->device, &r, 0, 1, 0, noise);
    free(noise);

    hc_error error;
    assert_true(hc_solver_run(solver, &v, &error));
    hc_real *x = hc_field_read_level(model->device, &solver->x, 0);
    hc_solver_destroy(solver);
    return x;
}

static void both_smoothers_give_the_same_bits(void **state) {
    (void)state;
    hc_test_job *test = hc_test_job_create(
        MPI_COMM_WORLD, "grid.nx=75 grid.ny=37 grid.nz=2 init.land=islands free_surface.levels=5 "
                        "free_surface.fixed_iterations=3");
    const hc_model *model = test->job.model;
    hc_real *fused = solve(model, true), *swept = solve(model, false);
    for (int n = 0; n < hc_box_cells(model->grid.own); n++) {
        assert_int_equal(hc_bits_of(fused[n]), hc_bits_of(swept[n]));
        assert_int_equal(fused[n] != 0, model->grid.wet_levels[n] > 0);
    }
    free(fused);
    free(swept);
    hc_test_job_destroy(test);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_smoothers_give_the_same_bits)};
    hc_test_world_start();
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_set_status(failed ? HC_EXIT_CHECK : HC_EXIT_PASS);
    hc_world_stop();
    return failed;
}
