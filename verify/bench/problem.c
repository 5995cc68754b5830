// The five problems, their sizes and their references.
#include "verify/bench/bench.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 100000 };

// Whatever changes a problem's bits or work needs a new revision, and new references from
// run/references.
// clang-format off
const hc_frozen_problem hc_frozen_problems[HC_FROZEN_PROBLEMS] = {
    //                     tiny             small               medium              large
    {"bench-eddies",   1, {{32, 32, 8, 10}, {256, 128, 24, 20}, {512, 512, 32, 10}, {1024, 1024, 32, 10}}},
    {"bench-coast",    1, {{32, 32, 8, 10}, {128,  64, 24, 20}, {256, 256, 32, 10}, { 512,  512, 40, 10}}},
    {"bench-solver",   1, {{32, 32, 2, 10}, { 64,  64,  2, 20}, {256, 256,  2, 20}, {1024, 1024,  2, 20}}},
    {"bench-network",  1, {{64,  4, 4, 10}, {256,   4, 16, 20}, {1024,  4, 32, 20}, {4096,    4, 64, 10}}, true},
    {"bench-pressure", 1, {{32, 32, 8,  4}, { 64,  64, 32, 10}, {128, 128, 128, 5}, { 256,  256, 256, 4}}},
};
// clang-format on

const hc_frozen_problem *hc_frozen_problem_of(const char *deck) {
    const char *file = basename(deck);
    const size_t stem = strcspn(file, ".");
    for (const hc_frozen_problem *p = hc_frozen_problems;
         p < hc_frozen_problems + HC_FROZEN_PROBLEMS; p++)
        if (strlen(p->name) == stem && strncasecmp(file, p->name, stem) == 0)
            return p;
    return NULL;
}

// Reads DIGEST or DIGEST:TRAIL, and returns what follows.
static const char *read_answer(const char *text, hc_reference *answer) {
    static const char hex[] = "0123456789abcdefABCDEF";
    *answer = (hc_reference){strspn(text, hex) == 16};
    if (!answer->has_digest)
        return text;
    answer->digest = strtoull(text, NULL, 16);
    answer->has_trail = text[16] == ':' && strspn(text + 17, hex) == 16;
    answer->trail = answer->has_trail ? strtoull(text + 17, NULL, 16) : 0;
    return text + (answer->has_trail ? 33 : 16);
}

static hc_reference reference_of(const hc_problem *problem, const char *references) {
    char key[128];
    snprintf(key, sizeof key, "\n%.40s %d %s %s ", problem->name, problem->revision, problem->size,
             HC_PRECISION);
    const char *line = strstr(references, key);
    hc_reference answer = {0};
    if (line)
        read_answer(line + strlen(key), &answer);
    return answer;
}

bool hc_read_copies(const char *text, int *across, int *up) {
    char *end;
    const long x = strtol(text, &end, 10);
    const long y = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 0;
    *across = (int)x;
    *up = (int)y;
    return !*end && x >= 1 && y >= 1 && x <= INT_MAX / y;
}

bool hc_bench_settings_check(const hc_bench_settings *settings, bool stacked, hc_error *error) {
    const char *expect = settings->expect;
    if (strcasecmp(expect, "new") != 0 && strcasecmp(expect, "blind") != 0 &&
        *read_answer(expect, &(hc_reference){0}))
        return hc_fail(error, HC_EXIT_INPUT,
                       "bench.expect = %s: it takes the 16 hex digits of a patch_digest, with or "
                       "without a colon and those of the patch_trail, or the word new or blind",
                       expect);
    if (*settings->copies && !hc_read_copies(settings->copies, &(int){0}, &(int){0}))
        return hc_fail(error, HC_EXIT_INPUT,
                       "bench.copies = %s: it takes the copies in x and in y, such as 3x2",
                       settings->copies);
    if (settings->fill > 0 && stacked)
        return hc_fail(
            error, HC_EXIT_INPUT,
            "the rules of bench-network give it one copy for each rank; drop bench.fill");
    return settings->fill == 0 || !*settings->copies ||
           hc_fail(error, HC_EXIT_INPUT,
                   "bench.fill and bench.copies both choose the copies; keep one");
}

static void choose_answer(hc_problem *problem, const char *references) {
    const char *expect = problem->settings.expect;
    const bool shipped = problem->revision > 0 && problem->settings.seed == 0;
    problem->blind = strcasecmp(expect, "blind") == 0;
    problem->recording = *expect ? strcasecmp(expect, "new") == 0 : !shipped;
    if (problem->recording || problem->blind)
        return;
    const hc_reference reference = shipped ? reference_of(problem, references) : (hc_reference){0};
    read_answer(expect, &problem->expected);
    problem->overruled =
        *expect && reference.has_digest && reference.digest != problem->expected.digest;
    if (!problem->overruled && !problem->expected.has_trail && reference.has_digest)
        problem->expected = reference;
}

static bool choose_copies(hc_problem *problem, hc_job_settings *job, int ranks, hc_error *error) {
    if (problem->settings.fill > 0)
        return hc_problem_fill(problem, job, ranks, error);
    if (*problem->settings.copies)
        return hc_read_copies(problem->settings.copies, &problem->across, &problem->up);
    const int copies = problem->recording ? 1 : ranks;
    problem->across = 1;
    for (int n = 2; !problem->stacked && n <= copies / n; n++)
        problem->across = copies % n == 0 ? n : problem->across;
    problem->up = copies / problem->across;
    return true;
}

// What would make one copy differ from another, or from a patch on its own.
static const char *why_not_a_patch(const hc_problem *problem) {
    const hc_shape *shape = &problem->patch.shape;
    const hc_surface_settings *surface = &problem->patch.surface;
    const int64_t coarsest = surface->levels > 0 ? (int64_t)1 << (surface->levels - 1) : 0;
    if (shape->geometry != HC_CARTESIAN || shape->periodic != HC_PERIODIC_XY || shape->beta != 0)
        return "must be a plane with grid.periodic = xy and physics.beta = 0";
    if (shape->nx < 2 || shape->ny < 2)
        return "needs two cells or more in x and in y";
    if (problem->steps < 1 || problem->steps > MOST_STEPS)
        return "takes from 1 to 100000 time.steps; bench.rounds repeats them";
    if (!hc_has_substeps(&problem->patch) &&
        (!surface->fixed_iterations || !coarsest || shape->nx % coarsest || shape->ny % coarsest))
        return "needs free_surface.fixed_iterations, free_surface.levels, and sides that are "
               "multiples of 2^(levels - 1)";
    return NULL;
}

static bool repeat(const hc_problem *problem, hc_job_settings *job, int ranks, hc_error *error) {
    hc_shape *shape = &job->model.shape;
    if ((double)shape->nx * problem->across > HC_MOST_CELLS_ACROSS ||
        (double)shape->ny * problem->up > HC_MOST_CELLS_ACROSS)
        return hc_fail(error, HC_EXIT_INPUT,
                       "%d x %d copies are over %d cells wide; use fewer in bench.copies",
                       problem->across, problem->up, HC_MOST_CELLS_ACROSS);
    shape->nx *= problem->across;
    shape->ny *= problem->up;
    job->model.surface.copies = problem->across * problem->up;
    if (job->model.surface.copies == ranks && hc_partition_is_open(&job->partition))
        job->partition.px = problem->across;
    return true;
}

bool hc_problem_lay_out(hc_problem *problem, const char *references, hc_job_settings *job,
                        int ranks, hc_error *error) {
    problem->patch = job->model;
    const char *why = why_not_a_patch(problem);
    if (why)
        return hc_fail(error, HC_EXIT_INPUT, "%.400s: a benchmark %s", problem->name, why);
    if (!hc_bench_settings_check(&problem->settings, problem->stacked, error))
        return false;
    job->keeps_start = true;
    choose_answer(problem, references);
    if (!choose_copies(problem, job, ranks, error))
        return false;
    if (problem->settings.fresh_noise && hc_copy_count(problem) == 1)
        return hc_fail(error, HC_EXIT_INPUT,
                       "bench.fresh_noise holds the copies to each other, and there is only one; "
                       "give bench.copies=2x1");
    problem->recording &= hc_copy_count(problem) == 1;
    return repeat(problem, job, ranks, error);
}

static double repeated(const void *context, hc_field_id quantity, const hc_grid_point *place) {
    const hc_model_settings *patch = context;
    const hc_shape *own = &patch->shape;
    hc_grid_point within = *place;
    within.shape = own;
    within.i %= own->nx;
    within.j %= own->ny;
    within.x = within.y = 0; // metres would round differently in each copy; no scene uses them
    const hc_scene scene = hc_built_in_scene(patch);
    return scene.value(scene.context, quantity, &within);
}

hc_scene hc_problem_scene(const hc_problem *problem) {
    return (hc_scene){repeated, &problem->patch};
}
