// From settings to a benchmark's problem.
#include "app/generated.h"
#include "app/report/report.h"
#include "physics/needs.h"

#include <stdlib.h>
#include <string.h>

static bool is_argument(const hc_settings *settings, const char *key) {
    return hc_settings_origin(settings, key) == HC_FROM_ARGUMENT;
}

static void resize(hc_settings *settings, hc_patch_size size) {
    hc_shape *shape = &settings->job.model.shape;
    shape->nx = is_argument(settings, "grid.nx") ? shape->nx : size.nx;
    shape->ny = is_argument(settings, "grid.ny") ? shape->ny : size.ny;
    shape->nz = is_argument(settings, "grid.nz") || shape->levels.count ? shape->nz : size.nz;
    if (!is_argument(settings, "time.steps") && !is_argument(settings, "time.duration"))
        settings->steps = size.steps;
}

// Compares every key that shapes the answer, so a deck's name alone proves nothing.
static bool is_as_frozen(const hc_settings *settings, const hc_frozen_problem *frozen) {
    const hc_embedded_file *deck = hc_embedded_find(frozen->name, ".ini");
    hc_settings original;
    hc_error error;
    hc_settings_parse(&original, frozen->name, deck->bytes, deck->size, 0, NULL, &error);
    resize(&original, frozen->size[settings->bench.size]);
    char *ours = hc_settings_text(settings), *theirs = hc_settings_text(&original);
    const bool same = strcmp(ours, theirs) == 0;
    free(ours);
    free(theirs);
    return same;
}

// `memory` is what the ranks have, with no bytes if that is not known.
static bool make_problem(hc_settings *settings, hc_problem *problem, int ranks,
                         hc_rank_memory memory, hc_error *error) {
    const hc_frozen_problem *frozen = hc_frozen_problem_of(settings->deck);
    if (hc_settings_given(settings, "bench.size") && !frozen)
        return hc_fail(error, HC_EXIT_INPUT,
                       "only the built-in problems have a bench.size; set grid.nx, ny and nz");
    if (*settings->init.file || *settings->init.restart || *settings->output.file ||
        *settings->checkpoint.file)
        return hc_fail(error, HC_EXIT_INPUT,
                       "%.400s: a benchmark has no use for init.file, init.restart, output.file or "
                       "checkpoint.file; `halocline run` takes those",
                       settings->deck);
    if (hc_settings_given(settings, "bench.size"))
        resize(settings, frozen->size[settings->bench.size]);
    *problem = (hc_problem){.name = frozen ? frozen->name : settings->deck,
                            .size = "custom",
                            .stacked = frozen && frozen->stacked,
                            .steps = settings->steps,
                            .settings = settings->bench};
    if (settings->job.memory_limit > 0)
        memory.bytes = (double)settings->job.memory_limit;
    if (settings->bench.fill > 0 && memory.bytes == 0 && !problem->stacked)
        return hc_fail(error, HC_EXIT_INPUT, "to plan for bench.fill, give plan.memory");
    problem->memory = memory;
    if (frozen && is_as_frozen(settings, frozen)) {
        problem->revision = frozen->revision;
        problem->size = hc_key_find("bench.size")->choices[settings->bench.size];
    }
    if (hc_settings_given(settings, "bench.seed"))
        settings->job.model.scene.seed = settings->bench.seed;
    if (!hc_problem_lay_out(problem, hc_embedded_find("bench-references", ".txt")->bytes,
                            &settings->job, ranks, error))
        return false;
    if (settings->bench.duration < 0)
        problem->settings.duration =
            settings->bench.rounds > 0 || problem->recording ? 0 : HC_DEFAULT_BENCH_SECONDS;
    if (problem->filled > 1.1 * settings->bench.fill)
        hc_complain("warning",
                    "%.400s: the nearest that whole copies come to bench.fill = %g is %.2g; a "
                    "smaller bench.size would come nearer",
                    problem->name, settings->bench.fill, problem->filled);
    return true;
}

bool hc_settings_make_problem(hc_settings *settings, hc_problem *problem, int ranks,
                              hc_error *error) {
    const bool on_device = hc_job_expects_device(&settings->job);
    return make_problem(settings, problem, ranks, (hc_rank_memory){0, on_device}, error);
}

bool hc_settings_fit_problem(hc_settings *settings, hc_problem *problem, hc_error *error) {
    hc_rank_memory memory = {0};
    return (settings->bench.fill == 0 || hc_find_rank_memory(&settings->job, &memory, error)) &&
           make_problem(settings, problem, hc_world_get()->ranks, memory, error);
}
