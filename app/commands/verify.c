// halocline verify: gives the verify stage the means to build, save and restore models, and prints
// its table.
#include "app/commands/commands.h"
#include "app/files/replace.h"
#include "app/report/console.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/stage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const hc_settings *deck;
    hc_report *report;
    bool reported; // the first model, which is the deck's
    char checkpoint[64];
    hc_settings settings; // of the job
    hc_job job;
} workshop_state;

// The stage's own cases take only the device and the way to talk from the deck.
static void replace_problem(hc_settings *settings, const hc_model_settings *model) {
    settings->model = *model;
    *settings->init.file = *settings->init.restart = '\0';
    settings->comm.simulated_bandwidth = settings->comm.simulated_latency = 0;
}

static void rearrange(hc_settings *settings) {
    settings->device.tile_x = settings->device.tile_x == 24 ? 40 : 24;
    settings->device.tile_y = settings->device.tile_y == 3 ? 5 : 3;
    settings->device.poison = true;
    settings->device.schedule =
        settings->device.schedule == HC_SCHEDULE_LAZY ? HC_SCHEDULE_EAGER : HC_SCHEDULE_LAZY;
    settings->comm.overlap = !settings->comm.overlap;
    settings->model.shape.active_cells = !settings->model.shape.active_cells;
    settings->model.surface.exchange_every = settings->model.surface.exchange_every == 2 ? 3 : 2;
}

static hc_model *build(void *context, const hc_recipe *recipe, hc_error *error) {
    workshop_state *shop = context;
    hc_settings *settings = &shop->settings;
    *settings = *shop->deck;
    int ranks;
    MPI_Comm_size(recipe->comm, &ranks);
    if (recipe->settings || ranks < hc_world_get()->ranks)
        memset(&settings->partition, 0, sizeof settings->partition);
    if (recipe->settings)
        replace_problem(settings, recipe->settings);
    if (recipe->backend != HC_BACKEND_AUTO) {
        settings->device.backend = recipe->backend;
        settings->device.schedule = HC_SCHEDULE_LAZY;
        settings->device.time_kernels = false;
    }
    if (recipe->rearranged)
        rearrange(settings);
    if (recipe->resumed)
        snprintf(settings->init.restart, sizeof settings->init.restart, "%s", shop->checkpoint);
    if (!hc_job_create(&shop->job, settings, recipe->comm, recipe->scene, error))
        return NULL;
    if (!shop->reported && !recipe->settings)
        hc_report_job(shop->report, &shop->job);
    shop->reported = true;
    return shop->job.model;
}

static bool start(void *context, hc_error *error) {
    return hc_job_start(&((workshop_state *)context)->job, error);
}

static bool save(void *context, hc_error *error) {
    workshop_state *shop = context;
    char *text = hc_settings_text(&shop->settings);
    const bool ok = hc_checkpoint_write(shop->checkpoint, shop->job.model, text, error);
    free(text);
    return ok;
}

static void discard(void *context) {
    hc_job_destroy(&((workshop_state *)context)->job);
}

// The checkpoint goes in the working directory, since all ranks are likely to share that.
static bool name_checkpoint(workshop_state *shop) {
    snprintf(shop->checkpoint, sizeof shop->checkpoint, "halocline-verify-%.24s-%d.h5",
             hc_world_get()->host, (int)getpid());
    hc_broadcast(MPI_COMM_WORLD, shop->checkpoint, sizeof shop->checkpoint, 0);
    hc_error unused;
    const bool root = hc_world_get()->rank == 0;
    return hc_agree(MPI_COMM_WORLD, !root || hc_check_writable("", shop->checkpoint, &unused),
                    &unused);
}

// The deck's model runs up to five times, so a large one takes only a few steps.
static int steps_to_take(const hc_settings *settings) {
    const hc_shape *shape = &settings->model.shape;
    const double affordable = 1e7 / ((double)shape->nx * shape->ny * shape->nz);
    return (int)fmin((double)settings->steps, fmax(4, fmin(affordable, 100)));
}

static hc_stage stage_of(workshop_state *shop) {
    const hc_settings *deck = shop->deck;
    const hc_partition_request cuts = hc_settings_partition(deck);
    const int faulty = deck->verify.inject_rank;
    return (hc_stage){
        .comm = MPI_COMM_WORLD,
        .workshop = {build, start, name_checkpoint(shop) ? save : NULL, discard, shop},
        .deck = &deck->model,
        .whole_job = cuts.px || cuts.py || cuts.x_count || cuts.y_count,
        .steps = steps_to_take(deck),
        .watch_every = (int)deck->verify.every,
        .fault = deck->verify.inject,
        .faulty_rank = faulty < 0 ? hc_world_get()->ranks - 1 : faulty,
        .seed = (uint64_t)deck->verify.seed};
}

bool hc_verify_command(int count, char **arguments, hc_error *error) {
    hc_settings deck;
    hc_report report;
    if (!hc_settings_load(&deck, "verify", count, arguments, error) ||
        !hc_report_open(&report, "verify", &deck, error))
        return false;
    workshop_state shop = {&deck, &report};
    const hc_stage stage = stage_of(&shop);
    hc_checks checks = {0};
    uint64_t digest = 0;
    bool ok = hc_stage_run(&stage, &checks, &digest, error);
    if (stage.workshop.save && hc_world_get()->rank == 0)
        unlink(shop.checkpoint);
    if (ok) {
        ok = hc_report_checks(&report, &checks, false, error);
        hc_say("%d passed, %d failed, %d not run\n", hc_checks_count(&checks, HC_CHECK_PASS),
               hc_checks_count(&checks, HC_CHECK_FAIL), hc_checks_count(&checks, HC_CHECK_NOT_RUN));
        hc_report_set(&report, "steps", json_integer(stage.steps));
        if (digest)
            hc_report_digest(&report, "digest", digest);
    }
    hc_checks_destroy(&checks);
    return hc_report_close(&report, ok, 0, error);
}
