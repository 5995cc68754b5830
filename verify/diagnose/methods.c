// The methods probe: races each method and path on the halo exchanges of one step of the model.
#include "verify/diagnose/probes.h"

#include "verify/halo_check.h"

#include <math.h>
#include <stdlib.h>

enum { SMALL, LARGE, SIZES };
enum { LEAST_REPEATS = 3, MOST_REPEATS = 41, MOST_ENTRANTS = 2 * HC_METHOD_COUNT };

static const double BATCH_SECONDS = 0.005; // long enough to time, short enough to alternate often

typedef struct {
    hc_domain *domain;
    hc_halo *plan[HC_MAX_PLANS];
    int batch;                    // passes over the plans that are timed together
    double seconds[MOST_REPEATS]; // for one pass; sorted at the end
} entrant;

typedef struct {
    hc_diagnosis *d;
    int size, side; // SMALL or LARGE; the cells along each side of a subdomain
    hc_model_needs needs;
    hc_field field[HC_MAX_PLANS]; // one for each exchange, with the levels of all its fields
    int entrants, repeats;
    entrant entrant[MOST_ENTRANTS];
} race;

static int side_of(const hc_device *device, int size) {
    if (device->settings.backend == HC_BACKEND_CPU)
        return size == SMALL ? 32 : 256;
    if (hc_device_is_real_gpu(device))
        return size == SMALL ? 128 : 1024;
    return size == SMALL ? 32 : 64;
}

static hc_domain *create_domain(const race *r, const hc_comm_settings *settings, hc_error *error) {
    const hc_partition *ranks = &r->d->domain->partition;
    const hc_shape shape = {
        .nx = ranks->px * r->side, .ny = ranks->py * r->side, .nz = 1, .periodic = HC_PERIODIC_XY};
    hc_partition partition;
    if (!hc_partition_create(&partition, &shape, r->d->ranks, 1,
                             &(hc_partition_request){.px = ranks->px}, error))
        return NULL;
    return hc_domain_create(MPI_COMM_WORLD, r->d->device, partition, settings, error);
}

// An entrant takes the direct path only where a run with its method would. Returns NULL, and the
// reason in `error`, if it cannot take part.
static hc_domain *domain_for(const race *r, hc_halo_method method, hc_halo_path path,
                             hc_error *error) {
    hc_comm_settings settings = r->d->domain->settings;
    settings.method = method;
    settings.gpu_aware = path == HC_PATH_STAGED ? HC_AWARE_OFF : settings.gpu_aware;
    hc_domain *domain = create_domain(r, &settings, error);
    if (!domain ||
        hc_agree(MPI_COMM_WORLD,
                 domain->path == path || hc_fail(error, HC_EXIT_INPUT, "%s", domain->path_reason),
                 error))
        return domain;
    hc_domain_destroy(domain);
    return NULL;
}

static void enter(race *r, hc_halo_method method, hc_halo_path path) {
    hc_error error;
    entrant *e = &r->entrant[r->entrants];
    e->domain = domain_for(r, method, path, &error);
    if (!e->domain) {
        if (r->size == SMALL)
            hc_json_append(r->d->figures, "left_out", "{ss ss so}", "method",
                           hc_halo_method_name(method), "path", hc_halo_path_name(path), "reason",
                           hc_json_text(error.text));
        return;
    }
    for (int n = 0; n < r->needs.exchanges; n++) {
        const hc_exchange_size *size = &r->needs.exchange[n];
        e->plan[n] =
            hc_halo_create(e->domain, &(hc_halo_group){size->name, size->width, 1, {&r->field[n]}});
    }
    hc_halo_warm(e->plan, r->needs.exchanges);
    r->entrants++;
}

static void check_halos(const race *r, entrant *e) {
    const hc_halo_verdict verdict = hc_halo_check(e->domain, e->plan, r->needs.exchanges);
    if (verdict.wrong > 0 && r->d->rank == 0)
        hc_suspect(r->d, verdict.rank, -1, "use another comm.method or comm.gpu_aware",
                   "with %s on the %s path a halo was wrong: %s",
                   hc_halo_method_name(e->domain->settings.method),
                   hc_halo_path_name(e->domain->path), verdict.failure);
}

// Seconds for one pass over the plans, on the slowest rank.
static double time_batch(const race *r, const entrant *e) {
    hc_barrier(MPI_COMM_WORLD);
    const double start = hc_now();
    for (int pass = 0; pass < e->batch; pass++)
        for (int n = 0; n < r->needs.exchanges; n++)
            hc_halo_exchange(e->plan[n]);
    hc_stream_wait(r->d->device, HC_STREAM_COMPUTE);
    return hc_worst(hc_now() - start) / e->batch;
}

// The entrants take turns, so that a slow spell of the machine strikes them all.
static void run_race(race *r, double seconds) {
    const double start = hc_now();
    for (entrant *e = r->entrant; e < r->entrant + r->entrants; e++) {
        e->batch = 1;
        e->batch = (int)fmin(ceil(BATCH_SECONDS / time_batch(r, e)), 1000);
    }
    while (r->repeats < LEAST_REPEATS ||
           (r->repeats < MOST_REPEATS && hc_worst(hc_now() - start) < seconds)) {
        for (entrant *e = r->entrant; e < r->entrant + r->entrants; e++)
            e->seconds[r->repeats] = time_batch(r, e);
        r->repeats++;
    }
    for (entrant *e = r->entrant; e < r->entrant + r->entrants; e++)
        hc_sort_times(e->seconds, r->repeats);
}

// Quartile 2 is the median.
static double quartile(const race *r, const entrant *e, int n) {
    return e->seconds[(n * (r->repeats - 1) + 2) / 4];
}

static void advise(const race *r, const entrant *fastest) {
    hc_diagnosis *d = r->d;
    const entrant *present = fastest;
    for (const entrant *e = r->entrant; e < r->entrant + r->entrants; e++)
        if (e->domain->settings.method == d->domain->settings.method &&
            e->domain->path == d->domain->path)
            present = e;
    static const char *const path_keys[] = {"", " comm.gpu_aware=off", " comm.gpu_aware=on"};
    char gain[120] = "That is the present setting";
    if (present != fastest)
        snprintf(gain, sizeof gain, "It is %.2f times as fast as the present setting%s",
                 quartile(r, present, 2) / quartile(r, fastest, 2),
                 quartile(r, present, 1) <= quartile(r, fastest, 3) ? ", but within the noise"
                                                                    : "");
    hc_advise(d, "At %d x %d columns a rank, the fastest is comm.method=%s%s. %s.", r->side,
              r->side, hc_halo_method_name(fastest->domain->settings.method),
              path_keys[fastest->domain->path], gain);
}

// Whether the times are those of this machine, and not of an imitated device or link.
static bool is_measured(const hc_diagnosis *d) {
    return !hc_gpu_is_stand_in() && d->device->settings.backend != HC_BACKEND_EMULATED &&
           !hc_link_is_simulated(&d->domain->settings);
}

static json_t *describe(const entrant *e) {
    return json_pack("{ss ss}", "method", hc_halo_method_name(e->domain->settings.method), "path",
                     hc_halo_path_name(e->domain->path));
}

static void record_figures(const race *r) {
    hc_diagnosis *d = r->d;
    const entrant *fastest = r->entrant;
    json_t *times = json_array();
    for (const entrant *e = r->entrant; e < r->entrant + r->entrants; e++) {
        json_t *row = describe(e);
        hc_json_add(row, "{sf s[ff]}", "seconds", quartile(r, e, 2), "quartiles", quartile(r, e, 1),
                    quartile(r, e, 3));
        json_array_append_new(times, row);
        fastest = quartile(r, e, 2) < quartile(r, fastest, 2) ? e : fastest;
    }
    json_int_t bytes = 0;
    for (int n = 0; n < r->needs.exchanges; n++)
        bytes += fastest->plan[n]->messages->bytes_sent;
    hc_json_append(d->figures, "races", "{s[iii] si sI si so so}", "subdomain", r->side, r->side,
                   d->patch.settings->model.shape.nz, "exchanges", r->needs.exchanges, "bytes",
                   bytes, "repeats", r->repeats, "times", times, "fastest", describe(fastest));
    if (is_measured(d) && d->findings == 0)
        advise(r, fastest);
}

static void hold_race(hc_diagnosis *d, int size) {
    race *r = hc_allocate(1, sizeof *r);
    *r = (race){.d = d, .size = size, .side = side_of(d->device, size)};
    const bool on_device = d->device->settings.backend != HC_BACKEND_CPU;
    r->needs = hc_model_needs_of(&d->patch.settings->model, (hc_box){0, 0, r->side, r->side},
                                 r->side, on_device);
    for (int n = 0; n < r->needs.exchanges; n++) {
        const hc_exchange_size *e = &r->needs.exchange[n];
        r->field[n] = hc_field_create(d->device, e->name, hc_layout_of(r->side, r->side, e->width),
                                      e->levels, 1);
    }
    for (hc_halo_path path = HC_PATH_HOST; path <= HC_PATH_DIRECT; path++)
        for (hc_halo_method method = 0; method < HC_METHOD_COUNT; method++)
            if (on_device == (path != HC_PATH_HOST))
                enter(r, method, path);
    for (entrant *e = r->entrant; size == SMALL && e < r->entrant + r->entrants; e++)
        check_halos(r, e);

    run_race(r, d->seconds / (SIZES + 1));
    record_figures(r);

    for (entrant *e = r->entrant; e < r->entrant + r->entrants; e++) {
        for (int n = 0; n < r->needs.exchanges; n++)
            hc_halo_destroy(e->plan[n]);
        hc_domain_destroy(e->domain);
    }
    for (int n = 0; n < r->needs.exchanges; n++)
        hc_field_destroy(d->device, &r->field[n]);
    free(r);
}

const char *hc_probe_methods(hc_diagnosis *d) {
    hc_error error;
    if (d->ranks == 1)
        return "it needs two ranks";
    if (!hc_check_same_backend(d->census, &error))
        return "the ranks differ in back end or halo path";
    for (int size = SMALL; size < SIZES; size++)
        hold_race(d, size);
    if (d->census->crowded)
        hc_advise(d, "Threads outnumber their cores, so these times say little of the machine.");
    return NULL;
}
