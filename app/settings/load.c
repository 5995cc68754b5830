// From a deck's name to the settings on every rank, and from those to a benchmark's problem.
#include "app/generated.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { DEFAULT_BENCH_SECONDS = 10 };

// Rank 0 reads the deck and broadcasts it, so that a large job opens the file only once.
typedef struct {
    bool named; // by the first argument
    size_t size;
    char bytes[HC_MAX_DECK_BYTES + 1]; // one more, to tell a file that is too large
} deck_text;

// A folder does not count: it may well be named after the built-in deck whose output it holds.
static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool read_file(const char *path, deck_text *deck, hc_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return hc_fail(error, HC_EXIT_INPUT, "cannot open the deck %.400s: %s", path,
                       strerror(errno));
    deck->size = fread(deck->bytes, 1, sizeof deck->bytes, file);
    const bool ok =
        !ferror(file) ||
        hc_fail(error, HC_EXIT_INPUT, "cannot read the deck %.400s: %s", path, strerror(errno));
    fclose(file);
    return ok;
}

const hc_embedded_file *hc_embedded_find(const char *stem, const char *extension) {
    const size_t length = strlen(stem);
    for (const hc_embedded_file *file = hc_embedded_files; file->name; file++)
        if (strncasecmp(file->name, stem, length) == 0 &&
            strcmp(file->name + length, extension) == 0)
            return file;
    return NULL;
}

static bool read_built_in(const char *name, deck_text *deck, hc_error *error) {
    const hc_embedded_file *file = name ? hc_embedded_find(name, ".ini") : NULL;
    if (file) {
        deck->size = file->size;
        memcpy(deck->bytes, file->bytes, file->size);
        return true;
    }
    char known[400] = "";
    for (file = hc_embedded_files; file->name; file++)
        if (strstr(file->name, ".ini"))
            hc_append(known, sizeof known, "%s%.*s", *known ? ", " : "",
                      (int)strcspn(file->name, "."), file->name);
    if (!name)
        return hc_fail(error, HC_EXIT_INPUT, "name a deck first: a file, or one of %s", known);
    return hc_fail(error, HC_EXIT_INPUT,
                   "there is no deck file \"%.400s\", and the built-in decks are %s", name, known);
}

static bool read_deck(const char *first, const char *fallback, deck_text *deck, hc_error *error) {
    deck->named = first && (!strchr(first, '=') || is_file(first));
    if (deck->named && is_file(first))
        return read_file(first, deck, error);
    return read_built_in(deck->named ? first : fallback, deck, error);
}

static bool apply_to_process(const hc_settings *settings, hc_error *error) {
    const hc_world *world = hc_world_get();
    const int faulty = settings->verify.inject_rank;
    if (faulty >= world->ranks)
        return hc_fail(error, HC_EXIT_INPUT, "verify.inject_rank is %d, but the ranks are 0 to %d",
                       faulty, world->ranks - 1);
    if (world->rank == (faulty < 0 ? world->ranks - 1 : faulty))
        hc_fault_set(settings->verify.inject);
    hc_world_set_timeout(settings->timeout);
    const hc_physics *physics = &settings->job.model.physics;
    if (settings->closure_converted)
        hc_complain(
            "warning",
            "the deck's coefficients are for a closure of another order, so closure.viscosity "
            "is now %.3g and closure.diffusivity %.3g %s; give them to choose others",
            (double)physics->viscosity, (double)physics->diffusivity,
            physics->lateral == HC_BIHARMONIC ? "m4/s" : "m2/s");
    return true;
}

bool hc_settings_load(hc_settings *settings, const char *fallback, int count,
                      char *const *arguments, hc_error *error) {
    deck_text *deck = hc_allocate(1, sizeof *deck);
    bool ok = hc_world_get()->rank > 0 ||
              read_deck(count > 0 ? arguments[0] : NULL, fallback, deck, error);
    if (hc_agree(MPI_COMM_WORLD, ok, error)) {
        hc_broadcast(MPI_COMM_WORLD, deck, offsetof(deck_text, bytes), 0);
        hc_broadcast(MPI_COMM_WORLD, deck->bytes, (int)deck->size, 0);
        const int named = deck->named && count > 0;
        ok = hc_settings_parse(settings, named ? arguments[0] : fallback, deck->bytes, deck->size,
                               count - named, arguments + named, error) &&
             apply_to_process(settings, error);
    }
    free(deck);
    return hc_agree(MPI_COMM_WORLD, ok, error);
}

static bool is_argument(const hc_settings *settings, const char *key) {
    return hc_settings_origin(settings, key) == HC_FROM_ARGUMENT;
}

static void resize(hc_settings *settings, hc_patch_size size) {
    hc_shape *shape = &settings->job.model.shape;
    shape->nx = is_argument(settings, "grid.nx") ? shape->nx : size.nx;
    shape->ny = is_argument(settings, "grid.ny") ? shape->ny : size.ny;
    shape->nz = is_argument(settings, "grid.nz") ? shape->nz : size.nz;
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

bool hc_settings_make_problem(hc_settings *settings, hc_problem *problem, int ranks,
                              hc_error *error) {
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
    if (frozen && is_as_frozen(settings, frozen)) {
        problem->revision = frozen->revision;
        problem->size = hc_key_find("bench.size")->choices[settings->bench.size];
    }
    if (hc_settings_given(settings, "bench.seed"))
        settings->job.model.scene.seed = settings->bench.seed;
    if (!hc_problem_lay_out(problem, hc_embedded_find("bench-references", ".txt")->bytes,
                            &settings->job, ranks, error))
        return false;
    if (!hc_settings_given(settings, "bench.rounds") &&
        !hc_settings_given(settings, "bench.duration") && !problem->recording)
        problem->settings.duration = DEFAULT_BENCH_SECONDS;
    return true;
}
