// bench.fill: the copies whose fields take a given share of each rank's memory.
#include "verify/bench/bench.h"

#include "physics/needs.h"

#include <limits.h>
#include <math.h>

// An audit wants nine tenths of the share, and this leaves a margin.
static const double LEAST_SHARE = 0.92;

double hc_bench_bytes(const hc_job_settings *job, int px, int py, bool on_device) {
    const hc_shape *shape = &job->model.shape;
    const hc_box box = {0, 0, hc_imax(1, shape->nx / px), hc_imax(1, shape->ny / py)};
    const int narrowest = hc_imin(px > 1 ? box.nx : INT_MAX, py > 1 ? box.ny : INT_MAX);
    const hc_model_needs needs = hc_model_needs_of(&job->model, box, narrowest, on_device);
    const double edges = (px > 1 ? 2.0 * box.ny : 0) + (py > 1 ? 2.0 * box.nx : 0);
    double sent = 0; // and as much is received
    for (const hc_exchange_size *e = needs.exchange; e < needs.exchange + needs.exchanges; e++)
        sent += edges * e->width * e->levels * sizeof(hc_real);
    return hc_job_bytes(job, box, narrowest, on_device) + 2 * sent;
}

typedef struct {
    const hc_problem *problem;
    hc_job_settings job; // to try a grid in
    int px, py;
} search;

// The bytes on a rank, as a multiple of those that bench.fill asks for.
static double share_with(search *s, int across, int up) {
    const hc_rank_memory *memory = &s->problem->memory;
    s->job.model.shape.nx = s->problem->patch.shape.nx * across;
    s->job.model.shape.ny = s->problem->patch.shape.ny * up;
    s->job.model.surface.copies = across * up;
    return hc_bench_bytes(&s->job, s->px, s->py, memory->on_device) /
           (s->problem->settings.fill * memory->bytes);
}

// The fewest copies in y that reach the share, or the most that there may be.
static int up_to_reach(search *s, int across) {
    int low = 1,
        high = hc_imin(HC_MOST_CELLS_ACROSS / s->problem->patch.shape.ny, INT_MAX / across);
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (share_with(s, across, middle) >= 1)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Lower is better. The share counts most. Then come whole copies for each rank, which gives all
// ranks the same land, and subdomains that are nearly square, which have the least halo.
static double cost_of(search *s, int across, int up) {
    const double share = share_with(s, across, up);
    const hc_shape *shape = &s->job.model.shape;
    const double aspect = ((double)shape->nx / s->px) / ((double)shape->ny / s->py);
    if (share < LEAST_SHARE)
        return INFINITY;
    const bool fits = share * s->problem->settings.fill <= 1;
    const bool whole = across % s->px == 0 && up % s->py == 0;
    return fabs(share - 1) + (fits ? 0 : 1) + (whole ? 0 : 0.03) + 0.01 * fabs(log(aspect));
}

// The user's px or py, or else the squarest partition.
static int ranks_across(const hc_partition_request *request, int ranks) {
    if (request->px || request->py)
        return request->px ? hc_imin(request->px, ranks) : hc_imax(1, ranks / request->py);
    int px = 1;
    for (int n = 2; n <= ranks / n; n++)
        px = ranks % n == 0 ? n : px;
    return px;
}

bool hc_problem_fill(hc_problem *problem, hc_job_settings *job, int ranks, hc_error *error) {
    if (job->partition.x.count || job->partition.y.count)
        return hc_fail(error, HC_EXIT_INPUT,
                       "bench.fill chooses the grid, so give partition.px or py, and no widths");
    const int px = ranks_across(&job->partition, ranks);
    search s = {problem, *job, px, ranks / px};
    const int widest = hc_imin(HC_MOST_CELLS_ACROSS / problem->patch.shape.nx,
                               (int)sqrt(INT_MAX)); // the copies are counted in an int
    if (share_with(&s, widest, up_to_reach(&s, widest)) < LEAST_SHARE)
        return hc_fail(
            error, HC_EXIT_INPUT,
            "bench.fill needs more copies than a grid can hold; use a larger bench.size");
    double least = INFINITY;
    for (int across = 1; across <= widest; across++) {
        const int reach = up_to_reach(&s, across);
        for (int up = hc_imax(1, reach - 1); up <= reach; up++) {
            const double cost = cost_of(&s, across, up);
            if (cost < least) {
                least = cost;
                problem->across = across;
                problem->up = up;
            }
        }
        if (reach == 1 && least < INFINITY) // more copies would only overshoot
            break;
    }
    if (hc_partition_is_open(&job->partition))
        job->partition.px = px;
    problem->filled = share_with(&s, problem->across, problem->up) * problem->settings.fill;
    return true;
}
