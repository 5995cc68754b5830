// The ranks probe: every rank runs the same patch of ocean alone, all at the same time.
#include "verify/diagnose/probes.h"

#include "verify/roofline/roofline.h"
#include "verify/state/state.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_REPEATS = 8,
    BATCH = 16,
    USUAL_REPEATS = 3 * BATCH,
    MOST_REPEATS = 6 * BATCH,
    TRIES = 3
};
enum { SPEED, MEMORY, UPLOAD, DOWNLOAD, RATES };

// A repeat's mean run shows all that delays a rank. Its best run shows what the hardware can do.
enum { MEAN, BEST, KINDS };

// A doubt is settled with longer repeats.
static const double USUAL_REPEAT = 0.1, LONG_REPEAT = 0.25; // s

typedef struct {
    float wall[KINDS][MOST_REPEATS], busy[KINDS][MOST_REPEATS]; // s for one run of the patch
    double rate[RATES];
    uint64_t digest, other; // of the first run, and of one that differed from it
    int runs, repeats;
    bool crowded;
} record;

// The best run is taken to be one in which every step is as fast as the fastest. A step is short
// enough to fit between the disturbances of a busy machine.
static void add_step(float seconds[KINDS][MOST_REPEATS], int repeat, double time, int64_t steps) {
    const float run = (float)(time * (double)steps);
    seconds[BEST][repeat] = seconds[MEAN][repeat] > 0 ? fminf(seconds[BEST][repeat], run) : run;
    seconds[MEAN][repeat] += (float)time;
}

// Adds the time of one run from the initial state. A fault of the state strikes once, and after the
// last step, where rounding cannot undo it.
static void run_patch(const hc_diagnosis *d, record *own) {
    hc_model *model = d->patch.model;
    const int64_t steps = d->patch_steps;
    hc_error error;
    hc_scene_fill(&d->patch.scene, model);
    hc_model_start(model);
    hc_injection injection = hc_injection_plan(model, own->runs == 0 ? steps : 0, 0);
    injection.step = steps;

    hc_run run = {model, steps, .warm = true};
    for (int64_t step = 1; step <= steps; step++) {
        const double start = hc_now(), start_on_core = hc_thread_seconds();
        if (!hc_run_until(&run, step, &error))
            hc_fatal(error.status, "%s", error.text);
        add_step(own->wall, own->repeats, hc_now() - start, steps);
        add_step(own->busy, own->repeats, hc_thread_seconds() - start_on_core, steps);
    }

    hc_inject(&injection, model);
    const uint64_t digest = hc_digest(model);
    if (own->runs++ == 0)
        own->digest = own->other = digest;
    else if (digest != own->digest)
        own->other = digest;
}

static double patch_work(const hc_diagnosis *d) {
    return (double)hc_cell_count(&d->patch.settings->model) * (double)d->patch_steps;
}

// A repeat spans many of the scheduler's time slices, or it would miss a process on the same core.
static void take_repeat(const hc_diagnosis *d, double seconds, record *own) {
    const int repeat = own->repeats;
    int runs = 0;
    for (const double start = hc_now(); runs == 0 || hc_now() < start + seconds; runs++)
        run_patch(d, own);
    own->wall[MEAN][repeat] /= (float)runs;
    own->busy[MEAN][repeat] /= (float)runs;
    own->repeats++;
}

static void time_copies(hc_device *device, size_t bytes, record *own) {
    hc_arena *arenas[2] = {hc_device_arena(device, HC_SPACE_PINNED),
                           hc_device_arena(device, HC_SPACE_DEVICE)};
    void *blocks[2] = {hc_arena_take(arenas[0], bytes), hc_arena_take(arenas[1], bytes)};
    for (int try = 0; try < 2 * TRIES; try++) {
        const int from = try % 2;
        hc_barrier(MPI_COMM_WORLD);
        const double start = hc_now();
        hc_device_copy(device, HC_STREAM_COMPUTE, blocks[!from], blocks[from], bytes);
        hc_stream_wait(device, HC_STREAM_COMPUTE);
        own->rate[UPLOAD + from] =
            fmax(own->rate[UPLOAD + from], (double)bytes / (hc_now() - start));
    }
    for (int n = 0; n < 2; n++)
        hc_arena_give_back(arenas[n], blocks[n]);
}

static void judge_digests(hc_diagnosis *d, const record *all) {
    static const char remedy[] = "drain the node; test its memory, and check clocks and voltages";
    uint64_t *steady = hc_allocate((size_t)d->ranks, sizeof *steady), usual = all->digest;
    int count = 0;
    for (int rank = 0; rank < d->ranks; rank++)
        if (all[rank].digest == all[rank].other)
            steady[count++] = all[rank].digest;
    const bool agreed = count == 0 || hc_commonest(steady, count, &usual);
    for (int rank = 0; rank < d->ranks; rank++) {
        const unsigned long long digest = all[rank].digest, other = all[rank].other;
        if (digest != other)
            hc_suspect(
                d, rank, -1, remedy,
                "wrong arithmetic: its runs of one patch gave the digests %016llx and %016llx",
                digest, other);
        else if (agreed && digest != usual)
            hc_suspect(d, rank, -1, remedy,
                       "wrong arithmetic: its digest is %016llx, but most ranks have %016llx",
                       digest, (unsigned long long)usual);
        else
            continue;
        hc_drain(d, rank);
    }
    if (!agreed)
        hc_unexplained(d,
                       "Some rank has wrong arithmetic: the digests differ, such as %016llx and "
                       "%016llx, and none is the most common. Add ranks on another node.",
                       (unsigned long long)steady[0], (unsigned long long)steady[count - 1]);
    free(steady);
}

// A rank that has to share with others of the job answers only for its time on a core.
static const float *times_of(const hc_diagnosis *d, const record *all, int rank, int kind) {
    const bool alone = hc_rank_shares_nothing(&d->census->rank[rank]) && !all[rank].crowded;
    return alone ? all[rank].wall[kind] : all[rank].busy[kind];
}

// Time on a core says nothing of a shared GPU, or of threads that wait for each other's turn.
static bool can_be_judged(const hc_rank_info *info) {
    return hc_rank_shares_nothing(info) || (info->gpu_users <= 1 && info->threads == 1);
}

// Gives each rank its mean time over the typical one, in the repeat where that is least.
static void find_least_slowdowns(const hc_diagnosis *d, const record *all, double *slowdown) {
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
    hc_norm norm[KINDS];
    double *least_slowdown;
} speeds;

static speeds compare_speeds(const hc_diagnosis *d, const record *all) {
    speeds s = {.least_slowdown = hc_allocate((size_t)d->ranks, sizeof(double))};
    find_least_slowdowns(d, all, s.least_slowdown);
    for (int kind = 0; kind < KINDS; kind++) {
        s.timing[kind] = hc_allocate((size_t)d->ranks, sizeof(hc_timing));
        for (int rank = 0; rank < d->ranks; rank++) {
            double seconds[MOST_REPEATS];
            for (int n = 0; n < all->repeats; n++)
                seconds[n] = times_of(d, all, rank, kind)[n];
            if (can_be_judged(&d->census->rank[rank]))
                s.timing[kind][rank] = hc_timing_of(seconds, all->repeats, HC_FAST_REPEATS);
        }
        hc_rule rule = HC_RULE_FOR_RANKS;
        rule.given = d->settings->slowdown;
        s.norm[kind] = hc_norm_of(s.timing[kind], d->ranks, rule);
    }
    return s;
}

static void destroy_speeds(speeds *s) {
    free(s->timing[MEAN]);
    free(s->timing[BEST]);
    free(s->least_slowdown);
}

static hc_standing standing_of(const hc_diagnosis *d, const speeds *s, int rank) {
    if (d->settings->slowdown > 0)
        return s->timing[MEAN][rank].samples > 0 && s->least_slowdown[rank] > d->settings->slowdown
                   ? HC_SLOW
                   : HC_NORMAL;
    return hc_imax(hc_judge(s->timing[MEAN][rank], s->norm[MEAN]),
                   hc_judge(s->timing[BEST][rank], s->norm[BEST]));
}

// Whether more repeats could change the verdict. Collective.
static bool is_unsettled(const hc_diagnosis *d, const record *own) {
    record *all = hc_gather(MPI_COMM_WORLD, own, sizeof *own);
    bool unsettled = d->baseline != NULL; // its limits do not know of this run's slow spells
    if (all) {
        speeds s = compare_speeds(d, all);
        for (int rank = 0; rank < d->ranks; rank++)
            unsettled |= standing_of(d, &s, rank) != HC_NORMAL;
        destroy_speeds(&s);
    }
    free(all);
    return hc_worst(unsettled) > 0;
}

static void time_patch(const hc_diagnosis *d, double seconds, record *own) {
    int judged = 0;
    for (int rank = 0; d->census->rank && rank < d->ranks; rank++)
        judged += can_be_judged(&d->census->rank[rank]);
    if (hc_worst(judged) < 2 && !*d->settings->baseline)
        seconds /= 4; // there is nothing to compare, and the other probes can use the time
    const double start = hc_now();
    while (own->repeats < MOST_REPEATS) {
        const bool late = hc_worst(hc_now() - start) > seconds; // which also starts all together
        const bool extra = own->repeats >= USUAL_REPEATS;
        if ((late && own->repeats >= LEAST_REPEATS) ||
            (extra && own->repeats % BATCH == 0 && !is_unsettled(d, own)))
            break;
        take_repeat(d, fmin(seconds / USUAL_REPEATS, extra ? LONG_REPEAT : USUAL_REPEAT), own);
    }
}

static void accuse_of_slowness(hc_diagnosis *d, const record *all, const speeds *s, int rank) {
    double on_core = 0;
    for (int n = 0; n < all->repeats; n++)
        on_core += all[rank].busy[MEAN][n] / all[rank].wall[MEAN][n] / (float)all->repeats;
    const bool crowded_out = times_of(d, all, rank, MEAN) == all[rank].wall[MEAN] && on_core < 0.8;
    const int kind = hc_judge(s->timing[BEST][rank], s->norm[BEST]) == HC_SLOW ? BEST : MEAN;
    const bool own_fault = kind == BEST && !crowded_out;
    const double seconds = hc_judged_time(s->timing[kind][rank], s->norm[kind]);
    const hc_shape *patch = &d->patch.settings->model.shape;
    hc_suspect(d, rank, -1,
               own_fault ? "check the node's clocks, cooling, power cap and memory"
                         : "look with top for another process on its cores",
               "slow: %.2f times as long over %d x %d x %d cells, in %d repeats: %.3g M "
               "cell-steps/s, where %.3g is typical, with a core %.0f%% of the time",
               seconds / s->norm[kind].typical, patch->nx, patch->ny, patch->nz, all->repeats,
               1e-6 * patch_work(d) / seconds, 1e-6 * patch_work(d) / s->norm[kind].typical,
               100 * on_core);
    if (own_fault)
        hc_drain(d, rank);
}

static void judge_speeds(hc_diagnosis *d, const record *all, json_t *list) {
    speeds s = compare_speeds(d, all);
    int judged = 0;
    for (int rank = 0; rank < d->ranks; rank++) {
        json_object_set_new(json_array_get(list, rank), "slowdown",
                            hc_json_number(s.least_slowdown[rank]));
        judged += s.timing[MEAN][rank].samples > 0;
        if (standing_of(d, &s, rank) == HC_SLOW)
            accuse_of_slowness(d, all, &s, rank);
    }
    hc_json_add(d->figures, "{si si}", "repeats", all->repeats, "judged", judged);
    hc_figure(d, "detectable_slowdown", judged > 0 ? s.norm[BEST].detectable : NAN);
    destroy_speeds(&s);
}

static void judge_rates(hc_diagnosis *d, const record *all, json_t *list) {
    const struct {
        const char *label, *field, *unit, *key;
        double scale, floor;
    } rates[RATES] = {
        {"patch", "cell_steps_per_second", "M cell-steps/s", "diagnose.min_speed", 1e6,
         d->settings->min_speed},
        {"memory", "memory_bandwidth", "GB/s", "diagnose.min_memory_bandwidth", 1e9,
         d->settings->min_memory_bandwidth},
        {"to device", "to_device", "GB/s", "", 1e9},
        {"from device", "from_device", "GB/s", "", 1e9},
    };
    double *times = hc_allocate((size_t)d->ranks, sizeof *times);
    for (int n = 0; n < RATES && all->rate[n] > 0; n++) {
        int missed = 0;
        for (int rank = 0; rank < d->ranks; rank++) {
            times[rank] = 1 / all[rank].rate[n];
            missed += all[rank].rate[n] < rates[n].floor;
        }
        const double typical = hc_figure(d, rates[n].field, 1 / hc_typical_time(times, d->ranks));
        for (int rank = 0; rank < d->ranks; rank++) {
            const double rate = all[rank].rate[n], scale = rates[n].scale;
            json_object_set_new(json_array_get(list, rank), rates[n].field, hc_json_number(rate));
            if (rate >= rates[n].floor)
                continue;
            hc_suspect(d, rank, -1, "check the BIOS settings, clocks, memory and binding",
                       "%s at %.3g %s, where %s is %.3g and %.3g is typical", rates[n].label,
                       rate / scale, rates[n].unit, rates[n].key, rates[n].floor / scale,
                       typical / scale);
            if (hc_is_particular(d, missed) && !d->census->crowded)
                hc_drain(d, rank);
        }
    }
    free(times);
}

static void judge(hc_diagnosis *d, const record *all) {
    json_t *list = json_array();
    for (int rank = 0; rank < d->ranks; rank++)
        json_array_append_new(list, json_pack("{si si so}", "rank", rank, "runs", all[rank].runs,
                                              "digest", hc_json_digest(all[rank].other)));
    judge_digests(d, all);
    judge_speeds(d, all, list);
    judge_rates(d, all, list);
    json_object_set_new(d->figures, "ranks", list);
}

const char *hc_probe_ranks(hc_diagnosis *d) {
    const hc_backend backend = d->device->settings.backend;
    record own = {.crowded = hc_world_get()->crowded};
    json_t *sensors = hc_health_before(d, HC_PROCESSORS);
    time_patch(d, 0.75 * d->seconds, &own);
    hc_health_after(d, HC_PROCESSORS, sensors);
    for (int n = 0; n < own.repeats; n++)
        own.rate[SPEED] = fmax(own.rate[SPEED], patch_work(d) / own.wall[MEAN][n]);

    // Touching fresh host memory is slow, so a small budget gets small arrays.
    const double full = (double)hc_triad_bytes(d->device);
    const double bytes = backend == HC_BACKEND_CPU ? fmin(full, 1.5e7 * d->seconds) : full;
    own.rate[MEMORY] = hc_measure_triad(d->device, MPI_COMM_WORLD, (size_t)bytes, TRIES);
    if (backend != HC_BACKEND_CPU)
        time_copies(d->device, (size_t)bytes / 8, &own);

    record *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    if (all)
        judge(d, all);
    free(all);
    if (hc_figure(d, "triad_bytes", bytes) < full)
        hc_advise(d, "Caches may hold the memory test's arrays of %s. Raise diagnose.budget.",
                  hc_bytes_text(bytes).text);
    return NULL;
}
