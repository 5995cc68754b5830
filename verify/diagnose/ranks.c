// The ranks probe: every rank runs the same patch of ocean alone, all at the same time.
#include "verify/diagnose/speeds.h"

#include "verify/roofline/roofline.h"
#include "verify/state/state.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_REPEATS = 8, USUAL_REPEATS = MOST_REPEATS / 2, TRIES = 3 };

static const double USUAL_REPEAT = 0.1, LONG_REPEAT = 0.25; // s
static const double SECONDS_TO_CONFIRM = 6;                 // a narrow case, whatever the budget

// The best run is taken to be one in which every step is as fast as the fastest. A step is short
// enough to fit between the disturbances of a busy machine.
static void add_step(float seconds[KINDS][MOST_REPEATS], int repeat, double time, int64_t steps) {
    const float run = (float)(time * (double)steps);
    seconds[BEST][repeat] = seconds[MEAN][repeat] > 0 ? fminf(seconds[BEST][repeat], run) : run;
    seconds[MEAN][repeat] += (float)time;
}

// Adds the time of one run from the initial state. A fault of the state strikes once, and after the
// last step, where rounding cannot undo it.
static void run_patch(const hc_diagnosis *d, hc_rank_record *own) {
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

// A repeat spans many of the scheduler's time slices, or it would miss a process on the same core.
static void take_repeat(const hc_diagnosis *d, double seconds, hc_rank_record *own) {
    const int repeat = own->repeats;
    int runs = 0;
    for (const double start = hc_now(); runs == 0 || hc_now() < start + seconds; runs++)
        run_patch(d, own);
    own->wall[MEAN][repeat] /= (float)runs;
    own->busy[MEAN][repeat] /= (float)runs;
    own->repeats++;
}

// A rank that may run on several cores takes them in turn. Otherwise it would tend to stay on one,
// and answer for whatever else slows that core.
static void move_to_next_core(const hc_diagnosis *d, int repeat) {
    const cpu_set_t *cores = &d->census->own.cores[HC_LOGICAL];
    if (hc_world_get()->threads > 1 || CPU_COUNT(cores) < 2)
        return;
    int core = 0;
    for (int turn = (d->rank + repeat) % CPU_COUNT(cores); !CPU_ISSET(core, cores) || turn-- > 0;)
        core++;
    cpu_set_t before, one = {0};
    CPU_SET(core, &one);
    sched_getaffinity(0, sizeof before, &before);
    sched_setaffinity(0, sizeof one, &one);
    sched_setaffinity(0, sizeof before, &before);
}

static void time_patch(const hc_diagnosis *d, double seconds, hc_rank_record *own) {
    int judged = 0;
    for (int rank = 0; d->census->rank && rank < d->ranks; rank++)
        judged += hc_speed_can_be_judged(&d->census->rank[rank]);
    if (hc_worst(judged) < 2 && !*d->settings->baseline)
        seconds /= 4; // there is nothing to compare, and the other probes can use the time
    const double start = hc_now();
    for (int review = LEAST_REPEATS; own->repeats < MOST_REPEATS;) {
        const double spent = hc_worst(hc_now() - start); // which also starts all together
        const bool late = spent > seconds, extra = late || own->repeats >= USUAL_REPEATS;
        if (extra && own->repeats >= review) {
            const hc_sampling_status status = hc_review_speeds(d, own);
            if (status == HC_SETTLED ||
                (late && (status != HC_NARROW || spent > SECONDS_TO_CONFIRM)))
                break;
            review = own->repeats + LEAST_REPEATS / 2;
        }
        move_to_next_core(d, own->repeats);
        take_repeat(d,
                    review > LEAST_REPEATS
                        ? fmin(fmax(seconds, SECONDS_TO_CONFIRM) / USUAL_REPEATS, LONG_REPEAT)
                        : fmin(seconds / USUAL_REPEATS, USUAL_REPEAT),
                    own);
    }
}

static void time_copies(hc_device *device, size_t bytes, hc_rank_record *own) {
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

static void judge_digests(hc_diagnosis *d, const hc_rank_record *all) {
    static const char remedy[] = "drain the node; test its memory, and check clocks and voltages";
    uint64_t *steady = hc_allocate((size_t)d->ranks, sizeof *steady), usual = all->digest;
    int count = 0;
    for (int rank = 0; rank < d->ranks; rank++)
        if (all[rank].digest == all[rank].other)
            steady[count++] = all[rank].digest;
    const bool agreed = count == 0 || hc_commonest(steady, count, &usual);
    int odd = 0;
    for (int n = 0; n < count; n++)
        odd += steady[n] != usual;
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
        if (digest != other || hc_is_outvoted(d, rank, odd))
            hc_drain(d, rank);
    }
    if (!agreed)
        hc_unexplained(d,
                       "Some rank has wrong arithmetic: the digests differ, such as %016llx and "
                       "%016llx, and none is the most common. Add ranks on another node.",
                       (unsigned long long)steady[0], (unsigned long long)steady[count - 1]);
    free(steady);
}

static void judge_rates(hc_diagnosis *d, const hc_rank_record *all, json_t *list) {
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
            if (hc_is_host_specific(missed, d->ranks) && !d->census->crowded &&
                all[rank].on_core >= HC_OWN_CORE)
                hc_drain(d, rank);
        }
    }
    free(times);
}

static void judge(hc_diagnosis *d, const hc_rank_record *all) {
    json_t *list = json_array();
    for (int rank = 0; rank < d->ranks; rank++)
        json_array_append_new(list, json_pack("{si si sf so}", "rank", rank, "runs", all[rank].runs,
                                              "on_core", all[rank].on_core, "digest",
                                              hc_json_digest(all[rank].other)));
    judge_digests(d, all);
    hc_judge_speeds(d, all, list);
    judge_rates(d, all, list);
    json_object_set_new(d->figures, "ranks", list);
}

const char *hc_probe_ranks(hc_diagnosis *d) {
    const hc_backend backend = d->device->settings.backend;
    hc_rank_record own = {.crowded = hc_world_get()->crowded};
    json_t *sensors = hc_health_before(d, HC_PROCESSORS);
    time_patch(d, 0.75 * d->seconds, &own);
    hc_health_after(d, HC_PROCESSORS, sensors);
    int fastest = 0;
    for (int n = 0; n < own.repeats; n++)
        fastest = own.wall[MEAN][n] < own.wall[MEAN][fastest] ? n : fastest;
    own.rate[SPEED] = hc_patch_work(d) / own.wall[MEAN][fastest];
    own.on_core = hc_device_is_real_gpu(d->device) // whose driver may sleep while it waits
                      ? 1
                      : fmin(1, own.busy[MEAN][fastest] / own.wall[MEAN][fastest]);

    // Touching fresh host memory is slow, so a small budget gets small arrays.
    const double full = (double)hc_triad_bytes(d->device);
    const double bytes = backend == HC_BACKEND_CPU ? fmin(full, 1.5e7 * d->seconds) : full;
    own.rate[MEMORY] = hc_measure_triad(d->device, MPI_COMM_WORLD, (size_t)bytes, TRIES);
    if (backend != HC_BACKEND_CPU)
        time_copies(d->device, (size_t)bytes / 8, &own);

    hc_rank_record *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    if (all)
        judge(d, all);
    free(all);
    if (hc_figure(d, "triad_bytes", bytes) < full)
        hc_advise(d, "Caches may hold the memory test's arrays of %s. Raise diagnose.budget.",
                  hc_bytes_text(bytes).text);
    return NULL;
}
