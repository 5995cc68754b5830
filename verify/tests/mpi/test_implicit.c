// The implicit free surface against manufactured solutions, and against itself on one rank.
// ranks: 1 4 7
#include "comm/runtime.h"
#include "grid/maths.h"
#include "physics/surface.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define GRAVITY 9.81
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { HALO = 2, LEVELS = 8 };
typedef enum { MANUFACTURED, AT_REST, ONE_NAN } start;

typedef struct {
    hc_shape shape;
    double dt;
    bool coasts;
    int wider;            // cells added to the barrier
    int patch_x, patch_y; // the period of the input, if not the whole grid
    start start;
    hc_surface_settings settings;
} problem;

typedef struct {
    bool ok;
    hc_error error;
    int iterations;
    double residual;
    hc_box place, reach;
    hc_real *mean[2]; // u and v, with one ring
} outcome;

static problem plane(int nx, int ny, hc_periodic periodic, double dx, bool coasts) {
    return (problem){{nx, ny, LEVELS, periodic, HC_CARTESIAN, 4000, 1, true, dx, 1e5},
                     3000,
                     coasts,
                     .settings = {HC_SURFACE_IMPLICIT, .tolerance = 1e-10, .max_iterations = 25}};
}

static problem sphere(int nx, int ny) {
    problem p = plane(nx, ny, HC_PERIODIC_X, 0, true);
    p.shape.geometry = HC_SPHERE;
    p.shape.south = -75, p.shape.north = 75, p.shape.longitudes = 360, p.shape.radius = 6.371e6;
    return p;
}

static double noise(const problem *p, int seed, int i, int j) {
    return hc_noise(seed, hc_wrap(i, p->patch_x ? p->patch_x : p->shape.nx),
                    hc_wrap(j, p->patch_y ? p->patch_y : p->shape.ny), 0);
}

// A rough floor with islets, a thin barrier, and a continent that holds a lake.
static int wet_levels(const problem *p, int i, int j) {
    const hc_shape *s = &p->shape;
    if ((!(s->periodic & HC_PERIODIC_X) && i != hc_wrap(i, s->nx)) ||
        (!(s->periodic & HC_PERIODIC_Y) && j != hc_wrap(j, s->ny)))
        return 0;
    if (p->coasts) {
        const int nx = p->patch_x ? p->patch_x : s->nx, ny = p->patch_y ? p->patch_y : s->ny;
        const double x = (hc_wrap(i, nx) + 0.5) / nx, y = (hc_wrap(j, ny) + 0.5) / ny;
        const bool lake = fabs(x - 0.65) < 0.04 && fabs(y - 0.4) < 0.06;
        const bool barrier = hc_wrap(i - nx / 4, nx) <= p->wider && y > 0.2;
        if (barrier || (x > 0.45 && y > 0.48) || (x > 0.55 && x < 0.8 && y > 0.25 && !lake) ||
            noise(p, 1, i, j) > 0.98)
            return 0;
    }
    return LEVELS - 1 + (int)(2 * noise(p, 2, i, j));
}

static double face_depth(const problem *p, int axis, int i, int j) {
    return p->shape.depth / LEVELS *
           hc_imin(wet_levels(p, i, j), wet_levels(p, i - (axis == 0), j - axis));
}

// The new height and transport are chosen, and the equations give the old ones that lead to them.
static double new_height(const problem *p, int i, int j) {
    return wet_levels(p, i, j) ? 1 + noise(p, 3, i, j) : 0;
}

static double new_transport(const problem *p, int axis, int i, int j) {
    return face_depth(p, axis, i, j) * 0.01 * noise(p, 4 + axis, i, j);
}

static double old_height(const problem *p, int i, int j) {
    const hc_shape *s = &p->shape;
    const double out =
        (new_transport(p, 0, i + 1, j) - new_transport(p, 0, i, j)) * hc_shape_dy(s) +
        new_transport(p, 1, i, j + 1) * hc_shape_dx(s, j + 1) -
        new_transport(p, 1, i, j) * hc_shape_dx(s, j);
    return new_height(p, i, j) + p->dt * out / (hc_shape_dx(s, j + 0.5) * hc_shape_dy(s));
}

static double forcing(const problem *p, int axis, int i, int j) {
    return face_depth(p, axis, i, j) * 1e-5 * noise(p, 6 + axis, i, j);
}

static double old_transport(const problem *p, int axis, int i, int j) {
    const double gap = axis ? hc_shape_dy(&p->shape) : hc_shape_dx(&p->shape, j + 0.5);
    const double slope = (new_height(p, i, j) - new_height(p, i - (axis == 0), j - axis)) / gap;
    return new_transport(p, axis, i, j) +
           p->dt *
               ((double)HC_R(GRAVITY) * face_depth(p, axis, i, j) * slope - forcing(p, axis, i, j));
}

// Input n is eta, then the two transports, then the two forcings.
static double input(const problem *p, int n, int i, int j) {
    if (p->start == AT_REST)
        return n == 0 && wet_levels(p, i, j) ? 0.3 : 0;
    if (p->start == ONE_NAN && n == 3 && i == 27 && j == 11)
        return NAN;
    return n == 0  ? old_height(p, i, j)
           : n < 3 ? old_transport(p, n - 1, i, j)
                   : forcing(p, n - 3, i, j);
}

static void make_grid(hc_grid *grid, const problem *p, const hc_domain *domain) {
    const hc_box box = hc_box_grow(domain->place, HALO, HALO, HALO, HALO);
    int *levels = hc_allocate(hc_box_cells(box), sizeof *levels);
    for (int n = 0; n < hc_box_cells(box); n++)
        levels[n] = wet_levels(p, box.x + n % box.nx, box.y + n / box.nx);
    hc_field field = {
        "levels", {NULL},       hc_layout_of(domain->place.nx, domain->place.ny, HALO), 1, 1,
        HC_INT32, HC_SPACE_HOST};
    hc_field_allocate(domain->device, &field);
    hc_field_upload(domain->device, &field, 0, 1, HALO, levels);
    hc_grid_create(grid, domain->device, &p->shape, domain->place, &field);
    hc_field_destroy(domain->device, &field);
    free(levels);
}

static void upload(const problem *p, const hc_grid *grid, int which, const hc_field *field) {
    const hc_box box = grid->place;
    hc_real *values = hc_allocate(hc_box_cells(box), sizeof *values);
    for (int n = 0; n < hc_box_cells(box); n++)
        values[n] = (hc_real)input(p, which, box.x + n % box.nx, box.y + n / box.nx);
    hc_field_upload(grid->device, field, 0, 1, 0, values);
    free(values);
}

static outcome step(const problem *p, hc_domain *domain, const hc_grid *grid) {
    hc_device *device = domain->device;
    hc_field f[HC_FIELD_COUNT] = {0};
    hc_field *all[] = {&f[HC_ETA],
                       &f[HC_TRANSPORT_U],
                       &f[HC_TRANSPORT_V],
                       &f[HC_BAROTROPIC_FORCING_U],
                       &f[HC_BAROTROPIC_FORCING_V],
                       &f[HC_MEAN_TRANSPORT_U],
                       &f[HC_MEAN_TRANSPORT_V]};
    for (int n = 0; n < 7; n++)
        *all[n] = hc_field_create(device, "test", grid->layout, 1, 1);
    for (int n = 0; n < 5; n++)
        upload(p, grid, n, all[n]);

    const hc_arena *arena = hc_device_arena(device, HC_SPACE_DEVICE);
    const size_t before = hc_arena_usage_of(arena).used;
    const hc_model_settings settings = {p->shape, p->dt, {.gravity = HC_R(GRAVITY)}, p->settings};
    hc_surface *surface =
        hc_implicit_surface_create(&(hc_surface_problem){domain, grid, f, &settings});
    assert_true(hc_arena_usage_of(arena).used - before <=
                hc_implicit_surface_needs(&settings, grid->own).bytes);
    surface->send_forcing(surface);
    hc_halo_finish_all(surface->plans, surface->plan_count);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
    outcome o = {.place = grid->place, .reach = hc_grid_reach(grid, 1)};
    o.ok = surface->advance(surface, &o.error);
    o.iterations = surface->iterations, o.residual = surface->residual;
    for (int axis = 0; axis < 2; axis++) {
        o.mean[axis] = hc_allocate(hc_box_cells(hc_box_grow(o.place, 1, 1, 1, 1)), sizeof(hc_real));
        hc_field_download(device, all[5 + axis], 0, 1, 1, o.mean[axis]);
    }
    surface->destroy(surface);
    for (int n = 0; n < 7; n++)
        hc_field_destroy(device, all[n]);
    assert_int_equal(domain->counts.mismatches, 0);
    return o;
}

// How and where a problem is solved.
typedef struct {
    MPI_Comm comm;
    hc_backend backend;
    hc_gpu_aware aware;
    hc_schedule schedule;
    hc_partition_request request;
} machine;

static outcome solve(const problem *p, machine m) {
    hc_error error;
    hc_device_settings settings = hc_device_defaults();
    settings.backend = m.backend, settings.schedule = m.schedule, settings.poison = true;
    hc_device *device = hc_device_open(&settings, &error);
    int ranks;
    MPI_Comm_size(m.comm, &ranks);
    hc_partition partition;
    assert_true(hc_partition_create(&partition, &p->shape, ranks, HALO, &m.request, &error));
    hc_domain *domain = hc_domain_create(m.comm, device, partition,
                                         &(hc_comm_settings){.gpu_aware = m.aware}, &error);
    assert_non_null(domain);
    hc_grid grid;
    make_grid(&grid, p, domain);
    const outcome o = step(p, domain, &grid);
    hc_grid_destroy(&grid);
    hc_domain_destroy(domain);
    hc_device_close(device);
    return o;
}

static outcome solve_alone(const problem *p) {
    return solve(p, (machine){MPI_COMM_SELF, HC_BACKEND_CPU});
}

static outcome solve_together(const problem *p) {
    return solve(p, (machine){MPI_COMM_WORLD, HC_BACKEND_CPU});
}

static void release(outcome *o) {
    free(o->mean[0]);
    free(o->mean[1]);
}

static hc_real mean_at(const outcome *o, int axis, int i, int j) {
    return o->mean[axis][(j + 1) * (o->place.nx + 2) + i + 1];
}

// Compares a rank's cells and their ring with a whole grid, or with the patch that it repeats.
static void assert_same_bits(outcome part, const outcome *whole) {
    assert_true(part.ok && whole->ok);
    assert_int_equal(part.iterations, whole->iterations);
    assert_true(part.residual == whole->residual);
    for (int n = 0; n < 2 * hc_box_cells(part.reach); n++) {
        const int i = part.reach.x + n / 2 % part.reach.nx,
                  j = part.reach.y + n / 2 / part.reach.nx;
        assert_int_equal(
            hc_bits_of(mean_at(&part, n % 2, i, j)),
            hc_bits_of(mean_at(whole, n % 2, hc_wrap(part.place.x + i, whole->place.nx),
                               hc_wrap(part.place.y + j, whole->place.ny))));
    }
    release(&part);
}

// The new transport is a difference of terms as large as the old one, which scales its error.
static void assert_manufactured_transport(const problem *p, const outcome *o) {
    double error = 0, scale = 0;
    assert_true(o->ok && o->residual <= p->settings.tolerance);
    for (int n = 0; n < 2 * hc_box_cells(o->place); n++) {
        const int axis = n % 2, i = n / 2 % o->place.nx, j = n / 2 / o->place.nx;
        const double miss = fabs(mean_at(o, axis, i, j) - new_transport(p, axis, i, j));
        assert_true(isfinite(miss));
        error = fmax(error, miss);
        scale = fmax(scale, fabs(old_transport(p, axis, i, j)));
    }
    assert_true(error <= (10 * p->settings.tolerance + 100 * HC_EPSILON) * scale);
}

static void awkward_grids_give_the_manufactured_transport_on_any_ranks(void **state) {
    (void)state;
    const problem problems[] = {
        plane(67, 41, HC_PERIODIC_XY, 1e5, true),   plane(33, 65, HC_PERIODIC_NONE, 1e5, true),
        plane(17, 13, HC_PERIODIC_X, 2.5e4, false), plane(29, 31, HC_PERIODIC_Y, 4e5, true),
        plane(101, 1, HC_PERIODIC_XY, 1e5, false),  plane(1, 37, HC_PERIODIC_X, 1e3, false),
        plane(2, 14, HC_PERIODIC_XY, 1e5, false),   sphere(90, 37)};
    for (size_t n = 0; n < 2 * COUNT(problems); n++) {
        problem p = problems[n / 2];
        p.settings.levels = n % 2 ? 99 : 0; // down to one cell, or as many as help
        outcome whole = solve_alone(&p);
        assert_manufactured_transport(&p, &whole);
        assert_same_bits(solve_together(&p), &whole);
        release(&whole);
    }
}

static void thin_subdomains_and_the_emulated_device_change_no_bit(void **state) {
    (void)state;
    const int ranks = hc_world_get()->ranks;
    hc_list widths = {ranks, {3, 2, 2, 19, 2, 5, 2}};
    widths.item[ranks - 1] = 45;
    for (int n = 0; n < ranks - 1; n++)
        widths.item[ranks - 1] -= widths.item[n];
    const problem p = plane(45, 45, HC_PERIODIC_XY, 1e5, true);
    const machine machines[] = {
        {MPI_COMM_WORLD, HC_BACKEND_CPU, .request = {ranks, 1, .x = widths}},
        {MPI_COMM_WORLD, HC_BACKEND_CPU, .request = {1, ranks, .y = widths}},
        {MPI_COMM_WORLD, HC_BACKEND_EMULATED, HC_AWARE_ON, HC_SCHEDULE_LAZY},
        {MPI_COMM_WORLD, HC_BACKEND_EMULATED, HC_AWARE_OFF, HC_SCHEDULE_LAZY},
        {MPI_COMM_WORLD, HC_BACKEND_EMULATED, HC_AWARE_ON, HC_SCHEDULE_EAGER}};
    outcome whole = solve_alone(&p);
    for (size_t n = 0; n < COUNT(machines); n++)
        assert_same_bits(solve(&p, machines[n]), &whole);
    release(&whole);
}

static void copies_of_a_patch_give_the_bits_of_one(void **state) {
    (void)state;
    for (int levels = 1; levels <= 4; levels++) { // the last has 3 by 1 cells a patch
        problem p = plane(24, 8, HC_PERIODIC_XY, 1e5, true);
        p.settings.levels = levels, p.settings.fixed_iterations = 3, p.settings.copies = 1;
        outcome patch = solve_alone(&p);
        assert_int_equal(patch.iterations, 3);
        p.patch_x = 24, p.patch_y = 8, p.shape.nx = 3 * 24, p.shape.ny = 5 * 8;
        p.settings.copies = 15;
        assert_same_bits(solve_together(&p), &patch);
        release(&patch);
    }
}

static int iterations_for(problem p) {
    outcome o = solve_together(&p);
    assert_true(o.ok);
    release(&o);
    return o.iterations;
}

// The step stays the same, so the finer problem is 16 times as stiff. A barrier that is thinned
// again to one cell is a harder problem, since more levels have cells that straddle it.
static void refining_four_times_adds_at_most_three_iterations(void **state) {
    (void)state;
    const int few = iterations_for(sphere(180, 75));
    assert_in_range(few, 1, 15);
    problem fine = sphere(720, 300);
    assert_in_range(iterations_for(fine), 1, 15);
    fine.wider = 3;
    assert_in_range(iterations_for(fine), 1, few + 3);
}

static void a_level_sea_stays_exactly_at_rest(void **state) {
    (void)state;
    for (int fixed = 0; fixed <= 2; fixed += 2) {
        problem p = sphere(40, 21);
        p.start = AT_REST, p.settings.fixed_iterations = fixed;
        outcome o = solve_together(&p);
        assert_true(o.ok && o.iterations == fixed && o.residual == 0);
        for (int n = 0; n < hc_box_cells(hc_box_grow(o.place, 1, 1, 1, 1)); n++)
            assert_true(o.mean[0][n] == 0 && o.mean[1][n] == 0);
        release(&o);
    }
}

static void too_few_iterations_fail_with_the_residual(void **state) {
    (void)state;
    problem p = plane(30, 14, HC_PERIODIC_X, 1e5, true);
    p.settings.max_iterations = 2;
    outcome o = solve_together(&p);
    assert_true(!o.ok && o.error.status == HC_EXIT_CHECK && o.residual > p.settings.tolerance);
    const char *figure = strstr(o.error.text, "the residual is ");
    assert_non_null(figure);
    assert_true(fabs(strtod(figure + strlen("the residual is "), NULL) / o.residual - 1) < 1e-3);
    release(&o);
}

static void a_nan_stops_every_rank_before_any_iteration(void **state) {
    (void)state;
    problem p = plane(30, 14, HC_PERIODIC_X, 1e5, false);
    p.start = ONE_NAN;
    outcome o = solve_together(&p);
    assert_true(!o.ok && o.error.status == HC_EXIT_CHECK && o.iterations == 0);
    assert_non_null(strstr(o.error.text, "blew up"));
    assert_non_null(strstr(o.error.text, "i = 26, j = 11")); // west of the face
    release(&o);
}

int main(void) {
    hc_error error;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_grids_give_the_manufactured_transport_on_any_ranks),
        cmocka_unit_test(thin_subdomains_and_the_emulated_device_change_no_bit),
        cmocka_unit_test(copies_of_a_patch_give_the_bits_of_one),
        cmocka_unit_test(refining_four_times_adds_at_most_three_iterations),
        cmocka_unit_test(a_level_sea_stays_exactly_at_rest),
        cmocka_unit_test(too_few_iterations_fail_with_the_residual),
        cmocka_unit_test(a_nan_stops_every_rank_before_any_iteration)};
    const int failed = hc_world_start(&error) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    hc_world_stop();
    return failed;
}
