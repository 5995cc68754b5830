// Finds the ranks that are slow, from their times for the patch.
#include "verify/diagnose/speeds.h"

#include <math.h>
#include <stdlib.h>

static const double SHOULD_DETECT = 1.25; // times as long, if more repeats can achieve that
static const double BUSY_NEIGHBOUR = 1.8; // times as long, when a core's other thread is in use

// A rank that has to share with others of the job answers only for its time on a core.
static const float *times_of(const hc_diagnosis *d, const hc_rank_record *all, int rank, int kind) {
    const bool alone = hc_rank_shares_nothing(&d->census->rank[rank]) && !all[rank].crowded;
    return alone ? all[rank].wall[kind] : all[rank].busy[kind];
}

// Time on a core says nothing of a shared GPU, or of threads that wait for each other's turn.
bool hc_speed_can_be_judged(const hc_rank_info *info) {
    return hc_rank_shares_nothing(info) || (info->gpu_users <= 1 && info->threads == 1);
}

// Gives each rank its mean time over the typical one, in the repeat where that is least.
static void find_least_slowdowns(const hc_diagnosis *d, const hc_rank_record *all,
                                 double *slowdown) {
    double *column = hc_allocate((size_t)d->ranks, sizeof *column);
    for (int repeat = 0; repeat < all->repeats; repeat++) {
        for (int rank = 0; rank < d->ranks; rank++)
            column[rank] = times_of(d, all, rank, MEAN)[repeat];
        const double typical = hc_typical_time(column, d->ranks);
        for (int rank = 0; rank < d->ranks; rank++) {
            const double ratio = typical > 0 ? times_of(d, all, rank, MEAN)[repeat] / typical : 1;
            slowdown[rank] = repeat == 0 ? ratio : fmin(slowdown[rank], ratio);
        }
    }
    free(column);
}

typedef struct {
    hc_timing *timing[KINDS]; // by rank
    hc_threshold threshold[KINDS];
    double *least_slowdown;
} speeds;

static speeds compare_speeds(const hc_diagnosis *d, const hc_rank_record *all) {
    speeds s = {.least_slowdown = hc_allocate((size_t)d->ranks, sizeof(double))};
    find_least_slowdowns(d, all, s.least_slowdown);
    for (int kind = 0; kind < KINDS; kind++) {
        s.timing[kind] = hc_allocate((size_t)d->ranks, sizeof(hc_timing));
        for (int rank = 0; rank < d->ranks; rank++) {
            double seconds[MOST_REPEATS];
            for (int n = 0; n < all->repeats; n++)
                seconds[n] = times_of(d, all, rank, kind)[n];
            if (hc_speed_can_be_judged(&d->census->rank[rank]))
                s.timing[kind][rank] = hc_timing_of(seconds, all->repeats, HC_FAST_REPEATS);
        }
        hc_rule rule = HC_RULE_FOR_RANKS;
        rule.given = d->settings->slowdown;
        s.threshold[kind] = hc_threshold_of(s.timing[kind], d->ranks, rule);
    }
    return s;
}

static void destroy_speeds(speeds *s) {
    free(s->timing[MEAN]);
    free(s->timing[BEST]);
    free(s->least_slowdown);
}

static hc_rating rating_of(const hc_diagnosis *d, const speeds *s, int rank) {
    if (d->settings->slowdown > 0)
        return s->timing[MEAN][rank].samples > 0 && s->least_slowdown[rank] > d->settings->slowdown
                   ? HC_SLOW
                   : HC_NORMAL;
    return hc_imax(hc_judge(s->timing[MEAN][rank], s->threshold[MEAN]),
                   hc_judge(s->timing[BEST][rank], s->threshold[BEST]));
}

hc_sampling_status hc_review_speeds(const hc_diagnosis *d, const hc_rank_record *own) {
    hc_rank_record *all = hc_gather(MPI_COMM_WORLD, own, sizeof *own);
    hc_sampling_status status =
        d->baseline ? HC_OPEN : HC_SETTLED; // it holds each rank to its best repeat
    if (all) {
        speeds s = compare_speeds(d, all);
        if (!s.threshold[BEST].fixed && s.threshold[BEST].detectable > SHOULD_DETECT)
            status = HC_OPEN;
        for (int rank = 0; rank < d->ranks; rank++) {
            const hc_rating rating = rating_of(d, &s, rank);
            const bool narrow =
                rating == HC_SLOW && !s.threshold[MEAN].fixed &&
                s.timing[MEAN][rank].low < BUSY_NEIGHBOUR * s.threshold[MEAN].typical;
            status = hc_imax(status, narrow                ? HC_NARROW
                                     : rating != HC_NORMAL ? HC_OPEN
                                                           : HC_SETTLED);
        }
        destroy_speeds(&s);
    }
    free(all);
    return (hc_sampling_status)hc_worst(status);
}

static void accuse_of_slowness(hc_diagnosis *d, const hc_rank_record *all, const speeds *s,
                               int rank) {
    double on_core = 0;
    for (int n = 0; n < all->repeats; n++)
        on_core += all[rank].busy[MEAN][n] / all[rank].wall[MEAN][n] / (float)all->repeats;
    const bool crowded_out =
        times_of(d, all, rank, MEAN) == all[rank].wall[MEAN] && on_core < HC_OWN_CORE;
    const int kind = hc_judge(s->timing[BEST][rank], s->threshold[BEST]) == HC_SLOW ? BEST : MEAN;
    const bool own_fault = kind == BEST && !crowded_out;
    const double seconds = hc_judged_time(s->timing[kind][rank], s->threshold[kind]);
    const hc_shape *patch = &d->patch.settings->model.shape;
    hc_suspect(d, rank, -1,
               own_fault ? "check the node's clocks, cooling, power cap and memory"
                         : "look with top for another process on its cores",
               "slow: %.2f times as long over %d x %d x %d cells, in %d repeats: %.3g M "
               "cell-steps/s, where %.3g is typical, with a core %.0f%% of the time",
               seconds / s->threshold[kind].typical, patch->nx, patch->ny, patch->nz, all->repeats,
               1e-6 * hc_patch_work(d) / seconds,
               1e-6 * hc_patch_work(d) / s->threshold[kind].typical, 100 * on_core);
    if (own_fault)
        hc_drain(d, rank);
}

void hc_judge_speeds(hc_diagnosis *d, const hc_rank_record *all, json_t *list) {
    speeds s = compare_speeds(d, all);
    int judged = 0;
    for (int rank = 0; rank < d->ranks; rank++) {
        json_object_set_new(json_array_get(list, rank), "slowdown",
                            hc_json_number(s.least_slowdown[rank]));
        judged += s.timing[MEAN][rank].samples > 0;
        if (rating_of(d, &s, rank) == HC_SLOW)
            accuse_of_slowness(d, all, &s, rank);
    }
    hc_json_add(d->figures, "{si si}", "repeats", all->repeats, "judged", judged);
    hc_figure(d, "detectable_slowdown", judged > 0 ? s.threshold[BEST].detectable : NAN);
    destroy_speeds(&s);
}
