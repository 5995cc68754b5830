// Preconditioned conjugate gradients, and the errors that can end them.
#include "physics/solver/multigrid.h"

#include "comm/collective.h"
#include "comm/runtime.h"

#include <math.h>
#include <stdlib.h>

static const hc_surface_settings *settings_of(const hc_solver *s) {
    return &s->problem.shape.settings->surface;
}

// Copies of a patch multiply every sum by their count, and rounding divides it out again exactly.
static int copies_of(const hc_solver *s) {
    return hc_imax(1, settings_of(s)->copies);
}

static void reduce(const hc_solver *s, int count, double *totals) {
    hc_sum_finish(s->sum, count, copies_of(s), totals);
}

// Names the first own column whose residual is not finite, if there is one.
static bool own_cells_finite(const hc_solver *s, const hc_cg_vectors *v, hc_error *error) {
    const hc_domain *domain = s->problem.domain;
    const hc_box place = domain->place;
    const int64_t columns = hc_box_cells(place);
    hc_field residual = s->x;
    residual.at = v->r;
    int64_t n = columns;
    for (int k = 0; k < residual.levels && n == columns; k++) {
        hc_real *values = hc_field_read_level(domain->device, &residual, k);
        for (n = 0; n < columns && isfinite(values[n]);)
            n++;
        free(values);
    }
    return n == columns ||
           hc_fail(error, HC_EXIT_CHECK,
                   "the model blew up in step %lld: eta or its flow is not finite by cell\n"
                   "i = %d, j = %d on rank %d (%s). Try a shorter time.dt.",
                   (long long)domain->step, place.x + (int)(n % place.nx),
                   place.y + (int)(n / place.nx), hc_world_get()->rank, hc_world_get()->host);
}

static bool fail_not_finite(const hc_solver *s, const hc_cg_vectors *v, hc_error *error) {
    return hc_agree(s->problem.domain->comm, own_cells_finite(s, v, error), error) &&
           hc_fail(error, HC_EXIT_CHECK,
                   "the model blew up in step %lld: %s overflowed.\n"
                   "Try a shorter time.dt.",
                   (long long)s->problem.domain->step, s->problem.name);
}

// A surface that has fallen through the floor makes A indefinite, and then the residual grows.
static bool fail_not_converged(const hc_solver *s, hc_error *error) {
    const char *advice =
        s->residual < 1
            ? "Raise free_surface.max_iterations or free_surface.tolerance."
            : "The residual has grown, so the model has probably blown up. Try a shorter time.dt.";
    return hc_fail(error, HC_EXIT_CHECK,
                   "%s did not converge in step %lld:\n"
                   "the residual is %.3e after %d iterations, and the tolerance %.3e.\n%s",
                   s->problem.name, (long long)s->problem.domain->step, s->residual, s->iterations,
                   settings_of(s)->tolerance, advice);
}

hc_launch hc_solver_launch(const hc_solver *solver, int arrays_moved, int flops) {
    hc_launch launch = hc_multigrid_launch(solver->multigrid, 0, arrays_moved, flops);
    launch.cost.timer = solver->problem.timer;
    return launch;
}

static void launch_apply(const hc_launch *launch, const void *vectors) {
    hc_cg_apply(launch, vectors);
}

// One iteration, which leaves the new r.r in the sum. Dot products must go through the host only
// if other ranks have a part in them.
static void iterate(const hc_solver *s, const hc_cg_vectors *v, hc_cg_scalars *scalars) {
    const bool from_grid = s->problem.shape.from_grid;
    const hc_launch apply = hc_solver_launch(s, from_grid ? 3 : 6, from_grid ? 27 : 17);
    const hc_launch update = hc_solver_launch(s, 10, 10);
    hc_multigrid_cycle(s->multigrid); // from r to z
    hc_sum_begin(s->sum);
    hc_multigrid_with_ring(s->multigrid, v->z, (hc_stencil_work){apply, launch_apply, v});
    if (s->device_scalars) {
        hc_launch once = hc_launch_on(apply.device, &s->x.layout, (hc_box){0, 0, 1, 1}, 1);
        once.cost.timer = s->problem.timer;
        hc_cg_find_scalars(&once,
                           &(hc_cg_find_scalars_args){v->sums, copies_of(s), s->device_scalars});
    } else {
        double dots[2];
        reduce(s, 2, dots);
        *scalars = hc_cg_next_scalars(*scalars, dots[0], dots[1]);
    }
    hc_sum_begin(s->sum);
    hc_cg_update(&update, &(hc_cg_update_args){*v, *scalars, s->device_scalars});
}

hc_cg_vectors hc_solver_begin(hc_solver *solver) {
    hc_cg_vectors v = hc_multigrid_vectors(solver->multigrid);
    v.x = solver->x.at;
    v.p = solver->p.at;
    v.Ap = solver->Ap.at;
    v.sums = hc_sum_begin(solver->sum);
    return v;
}

bool hc_solver_run(hc_solver *s, const hc_cg_vectors *v, hc_error *error) {
    const hc_surface_settings *settings = settings_of(s);
    double squares[2]; // r.r and b.b
    reduce(s, 2, squares);
    const double scale = squares[1] == 0 ? squares[0] : squares[1];

    hc_cg_scalars scalars = {0};
    if (s->device_scalars)
        hc_device_zero(s->problem.domain->device, HC_STREAM_COMPUTE, s->device_scalars,
                       sizeof scalars);
    for (s->iterations = 0; isfinite(squares[0] + scale); s->iterations++) {
        s->residual = sqrt(hc_cg_ratio(squares[0], scale));
        if (settings->fixed_iterations ? s->iterations == settings->fixed_iterations
                                       : s->residual <= settings->tolerance)
            return true;
        if (!settings->fixed_iterations && s->iterations >= settings->max_iterations)
            return fail_not_converged(s, error);
        iterate(s, v, &scalars);
        // With fixed iterations only the last r.r decides anything. Several ranks reduce them all,
        // since the benchmark is there to time those reductions.
        if (!s->device_scalars || s->iterations + 1 >= settings->fixed_iterations)
            reduce(s, 1, squares);
    }
    return fail_not_finite(s, v, error);
}

hc_solver *hc_solver_create(const hc_solver_problem *problem) {
    hc_domain *domain = problem->domain;
    const hc_layout layout = hc_layout_of(domain->place.nx, domain->place.ny, problem->shape.halo);
    hc_solver *s = hc_allocate(1, sizeof *s);
    s->problem = *problem;
    s->multigrid = hc_multigrid_create(problem);
    s->x = hc_field_create(domain->device, "solution", layout, problem->shape.nz, 1);
    s->p = hc_field_create(domain->device, "p", layout, problem->shape.nz, 1);
    s->Ap = hc_field_create(domain->device, "Ap", layout, problem->shape.nz, 1);
    s->sum = hc_sum_create(domain, 2);
    hc_sum_tune(s->sum);
    if (domain->ranks == 1)
        s->device_scalars =
            hc_arena_take(hc_device_arena(domain->device, HC_SPACE_DEVICE), sizeof(hc_cg_scalars));
    return s;
}

void hc_solver_destroy(hc_solver *s) {
    hc_device *device = s->problem.domain->device;
    hc_field_destroy(device, &s->x);
    hc_field_destroy(device, &s->p);
    hc_field_destroy(device, &s->Ap);
    hc_arena_give_back(hc_device_arena(device, HC_SPACE_DEVICE), s->device_scalars);
    hc_sum_destroy(s->sum);
    hc_multigrid_destroy(s->multigrid);
    free(s);
}

double hc_solver_bytes(const hc_solver_shape *shape, hc_box box) {
    const double plane = (double)hc_layout_of(box.nx, box.ny, shape->halo).plane;
    return 3 * plane * shape->nz * sizeof(hc_real) + hc_multigrid_bytes(shape, box);
}
