// The four problems, their sizes and their references.
#include "app/bench/problem.h"

#include "app/embedded.h"
#include "app/settings/keys.h"
#include "physics/scene.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 100000 };

typedef struct {
    int nx, ny, nz, steps;
} extent;

// The physics of each is in its deck. Whatever changes a problem's bits or work needs a new
// revision, and new references from run/references.
typedef struct {
    const char *name;
    int revision;
    extent size[HC_LARGE + 1];
    bool stacked;
} frozen_problem;

// clang-format off
static const frozen_problem problems[] = {
    //                    tiny             small               medium              large
    {"bench-eddies",  1, {{32, 32, 8, 10}, {256, 128, 24, 20}, {512, 512, 32, 10}, {1024, 1024, 32, 10}}},
    {"bench-coast",   1, {{32, 32, 8, 10}, {128,  64, 24, 20}, {256, 256, 32, 10}, { 512,  512, 40, 10}}},
    {"bench-solver",  1, {{32, 32, 2, 10}, { 64,  64,  2, 20}, {256, 256,  2, 20}, {1024, 1024,  2, 20}}},
    {"bench-network", 1, {{64,  4, 4, 10}, {256,   4, 16, 20}, {1024,  4, 32, 20}, {4096,    4, 64, 10}}, true},
};
// clang-format on

static const frozen_problem *frozen_of(const hc_settings *settings) {
    const char *slash = strrchr(settings->deck, '/'), *file = slash ? slash + 1 : settings->deck;
    const size_t stem = strcspn(file, ".");
    for (size_t n = 0; n < sizeof problems / sizeof *problems; n++)
        if (strlen(problems[n].name) == stem && strncasecmp(file, problems[n].name, stem) == 0)
            return &problems[n];
    return NULL;
}

bool hc_is_problem(const hc_settings *settings) {
    return frozen_of(settings) != NULL;
}

static const hc_embedded_file *embedded(const char *stem) {
    const hc_embedded_file *file = hc_embedded_files;
    while (strncmp(file->name, stem, strlen(stem)) != 0)
        file++;
    return file;
}

static bool is_argument(const hc_settings *settings, const char *key) {
    return settings->origin[hc_key_find(key) - hc_keys] == HC_FROM_ARGUMENT;
}

static void resize(hc_settings *settings, extent size) {
    hc_shape *shape = &settings->model.shape;
    shape->nx = is_argument(settings, "grid.nx") ? shape->nx : size.nx;
    shape->ny = is_argument(settings, "grid.ny") ? shape->ny : size.ny;
    shape->nz = is_argument(settings, "grid.nz") ? shape->nz : size.nz;
    if (!is_argument(settings, "time.steps") && !is_argument(settings, "time.duration"))
        settings->steps = size.steps;
}

// Compares every key that shapes the answer, so a deck's name alone proves nothing.
static bool is_as_frozen(const hc_settings *settings, const frozen_problem *frozen) {
    const hc_embedded_file *deck = embedded(frozen->name);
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

// Reads DIGEST or DIGEST:TRAIL, and returns what follows.
static const char *read_answer(const char *text, hc_answer *answer) {
    static const char hex[] = "0123456789abcdefABCDEF";
    *answer = (hc_answer){strspn(text, hex) == 16};
    if (!answer->has_digest)
        return text;
    answer->digest = strtoull(text, NULL, 16);
    answer->has_trail = text[16] == ':' && strspn(text + 17, hex) == 16;
    answer->trail = answer->has_trail ? strtoull(text + 17, NULL, 16) : 0;
    return text + (answer->has_trail ? 33 : 16);
}

static hc_answer reference_of(const hc_problem *problem) {
    char key[128];
    snprintf(key, sizeof key, "\n%.40s %d %s %s ", problem->name, problem->revision, problem->size,
             HC_PRECISION);
    const char *line = strstr(embedded("bench-references")->bytes, key);
    hc_answer answer = {0};
    if (line)
        read_answer(line + strlen(key), &answer);
    return answer;
}

static bool choose_answer(hc_problem *problem, const hc_settings *settings, hc_error *error) {
    const char *expect = settings->bench.expect;
    const bool shipped = problem->revision > 0 && settings->bench.seed == 0;
    problem->recording = *expect ? strcmp(expect, "new") == 0 : !shipped;
    if (problem->recording)
        return true;
    const hc_answer reference = shipped ? reference_of(problem) : (hc_answer){0};
    if (*read_answer(expect, &problem->expected))
        return hc_fail(error, HC_EXIT_INPUT,
                       "bench.expect = %s: it takes the 16 hex digits of a patch_digest, with or "
                       "without a colon and those of the patch_trail, or the word new",
                       expect);
    problem->overruled =
        *expect && reference.has_digest && reference.digest != problem->expected.digest;
    if (!problem->overruled && !problem->expected.has_trail && reference.has_digest)
        problem->expected = reference;
    return true;
}

static bool choose_copies(hc_problem *problem, const char *text, int ranks, hc_error *error) {
    if (!*text) {
        const int copies = problem->recording ? 1 : ranks;
        problem->across = 1;
        for (int n = 2; !problem->needs_stack && n <= copies / n; n++)
            problem->across = copies % n == 0 ? n : problem->across;
        problem->up = copies / problem->across;
        return true;
    }
    char *end;
    const long across = strtol(text, &end, 10);
    const long up = *end == 'x' || *end == 'X' ? strtol(end + 1, &end, 10) : 0;
    if (*end || across < 1 || up < 1 || across > INT_MAX / up)
        return hc_fail(error, HC_EXIT_INPUT,
                       "bench.copies = %s: it takes the copies in x and in y, such as 3x2", text);
    problem->across = (int)across;
    problem->up = (int)up;
    return true;
}

// What would make one copy differ from another, or from a patch on its own.
static const char *why_not_a_patch(const hc_settings *settings) {
    const hc_shape *shape = &settings->model.shape;
    const hc_surface_settings *surface = &settings->model.surface;
    const int64_t coarsest = surface->levels > 0 ? (int64_t)1 << (surface->levels - 1) : 0;
    if (shape->geometry != HC_CARTESIAN || shape->periodic != HC_PERIODIC_XY || shape->beta != 0)
        return "must be a plane with grid.periodic = xy and physics.beta = 0";
    if (shape->nx < 2 || shape->ny < 2)
        return "needs two cells or more in x and in y";
    if (settings->steps < 1 || settings->steps > MOST_STEPS)
        return "takes from 1 to 100000 time.steps; bench.rounds repeats them";
    if (surface->method == HC_SURFACE_IMPLICIT &&
        (!surface->fixed_iterations || !coarsest || shape->nx % coarsest || shape->ny % coarsest))
        return "needs free_surface.fixed_iterations, free_surface.levels, and sides that are "
               "multiples of 2^(levels - 1)";
    if (*settings->init.file || *settings->init.restart || *settings->output.file ||
        *settings->checkpoint.file)
        return "has no use for init.file, init.restart, output.file or checkpoint.file; "
               "`halocline run` takes those";
    return NULL;
}

static bool repeat(const hc_problem *problem, hc_settings *settings, int ranks, hc_error *error) {
    hc_shape *shape = &settings->model.shape;
    const double most = hc_key_find("grid.nx")->most;
    if ((double)shape->nx * problem->across > most || (double)shape->ny * problem->up > most)
        return hc_fail(error, HC_EXIT_INPUT,
                       "%d x %d copies are over %.0f cells wide; use fewer in bench.copies",
                       problem->across, problem->up, most);
    shape->nx *= problem->across;
    shape->ny *= problem->up;
    settings->model.surface.copies = problem->across * problem->up;
    settings->bench.keeps_start = true;
    const hc_partition_request asked = hc_settings_partition(settings);
    if (settings->model.surface.copies == ranks && !asked.px && !asked.py && !asked.x_count &&
        !asked.y_count)
        settings->partition.px = problem->across;
    return true;
}

bool hc_problem_lay_out(hc_problem *problem, hc_settings *settings, int ranks, hc_error *error) {
    const frozen_problem *frozen = frozen_of(settings);
    if (hc_settings_given(settings, "bench.size") && !frozen)
        return hc_fail(error, HC_EXIT_INPUT,
                       "only the built-in problems have a bench.size; set grid.nx, ny and nz");
    if (hc_settings_given(settings, "bench.size"))
        resize(settings, frozen->size[settings->bench.size]);
    *problem = (hc_problem){.size = "custom", .needs_stack = frozen && frozen->stacked};
    snprintf(problem->name, sizeof problem->name, "%s", frozen ? frozen->name : settings->deck);
    if (frozen && is_as_frozen(settings, frozen)) {
        problem->revision = frozen->revision;
        problem->size = hc_key_find("bench.size")->choices[settings->bench.size];
    }
    const char *why = why_not_a_patch(settings);
    if (why)
        return hc_fail(error, HC_EXIT_INPUT, "%.400s: a benchmark %s", settings->deck, why);
    if (hc_settings_given(settings, "bench.seed"))
        settings->model.scene.seed = settings->bench.seed;
    problem->patch = *settings;
    if (!choose_answer(problem, settings, error) ||
        !choose_copies(problem, settings->bench.copies, ranks, error))
        return false;
    problem->recording &= problem->across * problem->up == 1;
    return repeat(problem, settings, ranks, error);
}

static double repeated(const void *context, const hc_shape *shape, hc_field_id quantity,
                       const hc_grid_point *place) {
    (void)shape;
    const hc_settings *patch = context;
    const hc_shape *own = &patch->model.shape;
    hc_grid_point within = *place;
    within.i %= own->nx;
    within.j %= own->ny;
    within.x = within.y = 0; // metres would round differently in each copy; no scene uses them
    const hc_scene scene = hc_built_in_scene(&patch->model);
    return scene.value(scene.context, own, quantity, &within);
}

hc_scene hc_problem_scene(const hc_problem *problem) {
    return (hc_scene){repeated, &problem->patch};
}
