// The ranks probe: every rank runs the same patch of ocean alone, all at the same time.
#include "verify/diagnose/probes.h"

#include "verify/roofline/roofline.h"
#include "verify/state/state.h"

#include <math.h>
#include <stdlib.h>

enum { REPEATS = 8, TRIES = 3 };
enum { SPEED, MEMORY, UPLOAD, DOWNLOAD, RATES };

static const double LONGEST_REPEAT = 0.5; // s

typedef struct {
    double wall[REPEATS], busy[REPEATS]; // s for one run of the patch
    double rate[RATES];
    uint64_t digest, other; // of the first run, and of one that differed from it
    int runs;
    bool crowded;
} record;

// Adds the time of one run from the initial state. A fault of the state strikes once, and after the
// last step, where rounding cannot undo it.
static void run_patch(const hc_diagnosis *d, record *own, int repeat) {
    hc_model *model = d->patch.model;
    const int64_t steps = d->patch_steps;
    hc_error error;
    hc_scene_fill(&d->patch.scene, model);
    hc_model_start(model);
    hc_injection injection = hc_injection_plan(model, own->runs == 0 ? steps : 0, 0);
    injection.step = steps;

    const double start = hc_now(), start_on_core = hc_thread_seconds();
    if (!hc_run_until(&(hc_run){model, steps, .warm = true}, steps, &error))
        hc_fatal(error.status, "%s", error.text);
    own->wall[repeat] += hc_now() - start;
    own->busy[repeat] += hc_thread_seconds() - start_on_core;

    hc_inject(&injection, model);
    const uint64_t digest = hc_digest(model);
    if (own->runs++ == 0)
        own->digest = own->other = digest;
    else if (digest != own->digest)
        own->other = digest;
}

// A repeat spans many of the scheduler's time slices, or it would miss a process on the same core.
static void time_patch(const hc_diagnosis *d, double seconds, record *own) {
    const double work = (double)hc_cell_count(&d->patch.settings->model) * (double)d->patch_steps;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        hc_barrier(MPI_COMM_WORLD);
        int runs = 0;
        for (const double start = hc_now(); runs == 0 || hc_now() < start + seconds; runs++)
            run_patch(d, own, repeat);
        own->wall[repeat] /= runs;
        own->busy[repeat] /= runs;
        own->rate[SPEED] = fmax(own->rate[SPEED], work / own->wall[repeat]);
    }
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
    const bool agreed = count > 0 && hc_commonest(steady, count, &usual);
    for (int rank = 0; rank < d->ranks; rank++) {
        const unsigned long long digest = all[rank].digest, other = all[rank].other;
        if (digest != other)
            hc_suspect(
                d, rank, -1, remedy,
                "wrong arithmetic: its runs of one patch gave the digests %016llx and %016llx",
                digest, other);
        else if (!agreed)
            hc_suspect(d, rank, -1, "add ranks on a third node to settle it",
                       "wrong arithmetic here or elsewhere: its digest %016llx has no majority",
                       digest);
        else if (digest != usual)
            hc_suspect(d, rank, -1, remedy,
                       "wrong arithmetic: its digest is %016llx, but most ranks have %016llx",
                       digest, (unsigned long long)usual);
    }
    free(steady);
}

// A rank that has to share with others of the job answers only for its time on a core. That says
// nothing of a shared GPU, or of threads that wait for each other's turn.
static void judge_speeds(hc_diagnosis *d, const record *all, json_t *list) {
    double *seconds = hc_allocate((size_t)d->ranks, (REPEATS + 1) * sizeof *seconds);
    double *slowdown = seconds + (size_t)d->ranks * REPEATS;
    for (int rank = 0; rank < d->ranks; rank++) {
        const bool alone = hc_rank_shares_nothing(&d->census->rank[rank]) && !all[rank].crowded;
        for (int n = 0; n < REPEATS; n++)
            seconds[rank * REPEATS + n] = alone ? all[rank].wall[n] : all[rank].busy[n];
    }
    hc_least_slowdowns(seconds, d->ranks, REPEATS, slowdown);
    for (int rank = 0; rank < d->ranks; rank++) {
        const hc_rank_info *info = &d->census->rank[rank];
        const bool judged =
            hc_rank_shares_nothing(info) || (info->gpu_users <= 1 && info->threads == 1);
        double on_core = 0;
        for (int n = 0; n < REPEATS; n++)
            on_core += all[rank].busy[n] / all[rank].wall[n] / REPEATS;
        json_object_set_new(json_array_get(list, rank), "slowdown", hc_json_number(slowdown[rank]));
        if (judged && slowdown[rank] > d->settings->slowdown)
            hc_suspect(d, rank, -1,
                       on_core < 0.8 ? "look with top for another process on its cores"
                                     : "check the node's clocks, cooling, power cap and memory",
                       "slow: at least %.2f times as long as the %s rank in all %d repeats, with a "
                       "core %.0f%% of the time",
                       slowdown[rank], d->ranks < 4 ? "fastest" : "median", REPEATS, 100 * on_core);
    }
    free(seconds);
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
        for (int rank = 0; rank < d->ranks; rank++) {
            const double rate = all[rank].rate[n];
            times[rank] = 1 / rate;
            json_object_set_new(json_array_get(list, rank), rates[n].field, hc_json_number(rate));
            if (rate < rates[n].floor)
                hc_suspect(d, rank, -1, "check the BIOS settings, clocks, memory and binding",
                           "%s at %.3g %s, under %s", rates[n].label, rate / rates[n].scale,
                           rates[n].unit, rates[n].key);
        }
        hc_figure(d, rates[n].field, 1 / hc_typical_time(times, d->ranks));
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
    time_patch(d, fmin(0.6 * d->seconds / REPEATS, LONGEST_REPEAT), &own);

    // Touching fresh host memory is slow, so a small budget gets small arrays.
    const double full = (double)hc_triad_bytes(d->device);
    const double bytes = backend == HC_BACKEND_CPU ? fmin(full, 2e7 * d->seconds) : full;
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
