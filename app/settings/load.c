// From a deck's name to the settings on every rank.
#include "app/generated.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

// A folder does not count: it may well be named after the built-in deck whose output it holds.
static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

bool hc_same_as_rank_0(const char *what, const char *own, const char *first, hc_error *error) {
    const hc_world *world = hc_world_get();
    return strcmp(own, first) == 0 ||
           hc_fail(error, HC_EXIT_INPUT,
                   "%s is %.300s on rank 0, but %.300s on rank %d (%s); start all ranks alike",
                   what, first, own, world->rank, world->host);
}

static bool read_file(const char *path, hc_deck_text *deck, hc_error *error) {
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

// Within inputs/.
static const char *folder_of(const char *kind) {
    return strcmp(kind, "tender") == 0 ? "tenders/" : "";
}

hc_value hc_built_in_names(const char *kind) {
    const char *folder = folder_of(kind);
    hc_value names = {""};
    for (const hc_embedded_file *file = hc_embedded_files; file->name; file++) {
        const char *name = basename(file->name);
        if (name == file->name + strlen(folder) && strstr(name, ".ini"))
            hc_append(names.text, sizeof names, "%s%.*s", *names.text ? ", " : "",
                      (int)strcspn(name, "."), name);
    }
    return names;
}

static bool read_built_in(const char *kind, const char *name, hc_deck_text *deck, hc_error *error) {
    if (!name)
        return hc_fail(error, HC_EXIT_INPUT, "name a %s first: a file, or one of %.400s", kind,
                       hc_built_in_names(kind).text);
    char stem[HC_PATH_SIZE] = "";
    hc_append(stem, sizeof stem, "%s%s", folder_of(kind), name);
    const hc_embedded_file *file = hc_embedded_find(stem, ".ini");
    if (!file)
        return hc_fail(error, HC_EXIT_INPUT,
                       "there is no %s file \"%.400s\", and the built-in %ss are %.400s", kind,
                       name, kind, hc_built_in_names(kind).text);
    deck->size = file->size;
    memcpy(deck->bytes, file->bytes, file->size);
    return true;
}

static bool read_deck(hc_deck_text *deck, const char *kind, const char *first, const char *fallback,
                      hc_error *error) {
    deck->named = first && (!strchr(first, '=') || is_file(first));
    if (deck->named && is_file(first))
        return read_file(first, deck, error);
    return read_built_in(kind, deck->named ? first : fallback, deck, error);
}

bool hc_deck_fetch(hc_deck_text *deck, const char *kind, const char *first, const char *fallback,
                   hc_error *error) {
    hc_blocking_begin("the reading of the deck");
    const bool ok = hc_world_get()->rank > 0 || read_deck(deck, kind, first, fallback, error);
    hc_blocking_end();
    if (!hc_agree(MPI_COMM_WORLD, ok, error))
        return false;
    hc_broadcast(MPI_COMM_WORLD, deck, offsetof(hc_deck_text, bytes), 0);
    hc_broadcast(MPI_COMM_WORLD, deck->bytes, (int)deck->size, 0);
    return true;
}

hc_backend hc_settings_foresee_backend(int count, char *const *arguments) {
    hc_deck_text *deck = hc_allocate(1, sizeof *deck);
    hc_settings settings = hc_settings_defaults();
    hc_error unused;    // hc_settings_load reports it
    struct stat status; // a pipe can be read only once
    if (count > 0 && stat(arguments[0], &status) == 0 && S_ISREG(status.st_mode) &&
        read_file(arguments[0], deck, &unused))
        hc_deck_read(&settings, deck->bytes, deck->size, &unused);
    for (int n = 0; n < count; n++)
        hc_deck_override(&settings, arguments[n], &unused);
    free(deck);
    return settings.job.device.backend;
}

// Keys that concern only one rank's own hardware, and one that only rank 0 uses. The census finds
// ranks that differ in back end or halo path.
static bool may_differ(const hc_key *key) {
    static const char *const starts[] = {"device.", "arena.", "comm.gpu_aware", "diagnose.sysfs",
                                         "report.file"};
    for (size_t n = 0; n < sizeof starts / sizeof *starts; n++)
        if (strncmp(key->name, starts[n], strlen(starts[n])) == 0)
            return true;
    return false;
}

// A launcher can give each rank arguments of its own, and the report would tell only of rank 0's.
static bool check_same_on_all_ranks(const hc_settings *own, hc_error *error) {
    hc_settings first = *own;
    hc_broadcast(MPI_COMM_WORLD, &first, sizeof first, 0);
    bool same = hc_same_as_rank_0("the deck", own->deck, first.deck, error);
    for (const hc_key *key = hc_keys; same && key < hc_keys + hc_key_count; key++)
        same = may_differ(key) || hc_same_as_rank_0(key->name, hc_key_get(key, own).text,
                                                    hc_key_get(key, &first).text, error);
    return hc_agree(MPI_COMM_WORLD, same, error);
}

static bool apply_to_process(const hc_settings *settings, hc_error *error) {
    const hc_world *world = hc_world_get();
    const int faulty = settings->verify.inject_rank;
    if (faulty >= world->ranks)
        return hc_fail(error, HC_EXIT_INPUT, "verify.inject_rank is %d, but the ranks are 0 to %d",
                       faulty, world->ranks - 1);
    if (world->rank == (faulty < 0 ? world->ranks - 1 : faulty))
        hc_fault_set(settings->verify.inject);
    hc_fault_set_slowdown(settings->verify.slowdown);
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

bool hc_settings_apply(const hc_settings *settings, hc_error *error) {
    return check_same_on_all_ranks(settings, error) && apply_to_process(settings, error);
}

bool hc_settings_load(hc_settings *settings, const char *fallback, int count,
                      char *const *arguments, hc_error *error) {
    hc_deck_text *deck = hc_allocate(1, sizeof *deck);
    bool ok = hc_deck_fetch(deck, "deck", count > 0 ? arguments[0] : NULL, fallback, error);
    const int named = deck->named && count > 0;
    ok = ok && hc_settings_parse(settings, named ? arguments[0] : fallback, deck->bytes, deck->size,
                                 count - named, arguments + named, error);
    free(deck);
    return hc_agree(MPI_COMM_WORLD, ok, error) && hc_settings_apply(settings, error);
}
