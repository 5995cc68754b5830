// The settings of a tender's problems, with the arguments of the command line on top.
#include "app/generated.h"
#include "app/tender/tender.h"

#include <string.h>

// The problem that an argument is for, or NULL if it is for all.
static const hc_frozen_problem *problem_of(const char *argument) {
    const size_t length = strcspn(argument, ".=");
    return argument[length] == '.' ? hc_problem_named(argument, length) : NULL;
}

// Other keys hold for the whole launch, or would change the problem.
static bool is_for_one_problem(const char *key) {
    static const char *const starts[] = {"bench.", "partition.",  "comm.",
                                         "arena.", "device.tile", "free_surface.exchange"};
    for (size_t n = 0; n < sizeof starts / sizeof *starts; n++)
        if (strncasecmp(key, starts[n], strlen(starts[n])) == 0)
            return true;
    return false;
}

// Takes bench-solver.comm.method=rma, or bench-solver.copies=2x2 with the tender's short key.
static bool override_one(hc_settings *settings, const char *argument, hc_error *error) {
    const char *key = strchr(argument, '.') + 1;
    if (strncasecmp(key, "weight", strlen("weight")) == 0 ||
        strncasecmp(key, "reference", strlen("reference")) == 0)
        return hc_fail(error, HC_EXIT_INPUT,
                       "command line: %.60s: weights and references come only from the tender",
                       argument);
    hc_value whole = {""};
    hc_append(whole.text, sizeof whole, "%s%s", key[strcspn(key, ".=")] == '.' ? "" : "bench.",
              key);
    if (!is_for_one_problem(whole.text))
        return hc_fail(
            error, HC_EXIT_INPUT,
            "command line: %.60s: one problem can have its own keys of bench, partition, "
            "comm and arena, its tiles and free_surface.exchange_every, but no others",
            argument);
    return hc_deck_override(settings, whole.text, error);
}

static bool is_argument(const hc_settings *settings, const char *key) {
    return hc_settings_origin(settings, key) == HC_FROM_ARGUMENT;
}

// A key keeps its line in the tender as its origin. The duration always counts as given.
static void take_terms(hc_settings *settings, const hc_tender_problem *problem) {
    const bool chose_copies =
        is_argument(settings, "bench.copies") || is_argument(settings, "bench.fill");
    hc_error unused; // the values have been read once already
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        const bool sets_copies =
            strcmp(key->name, "bench.copies") == 0 || strcmp(key->name, "bench.fill") == 0;
        const int given = problem->settings.origin[key - hc_keys];
        const int line = !given && strcmp(key->name, "bench.duration") == 0 ? problem->line : given;
        if (!line || is_argument(settings, key->name) || (sets_copies && chose_copies))
            continue;
        hc_key_set(key, settings, hc_key_get(key, &problem->settings).text, &unused);
        settings->origin[key - hc_keys] = line;
    }
}

bool hc_tender_settings(const hc_tender *tender, int problem, int count, char *const *arguments,
                        hc_settings *settings, hc_error *error) {
    const hc_frozen_problem *frozen = tender->problem[problem].frozen;
    const hc_embedded_file *deck = hc_embedded_find(frozen->name, ".ini");
    char *for_all[count + 1];
    int general = 0;
    for (int n = 0; n < count; n++)
        if (!problem_of(arguments[n]))
            for_all[general++] = arguments[n];
    bool ok =
        hc_settings_parse(settings, frozen->name, deck->bytes, deck->size, general, for_all, error);
    for (int n = 0; ok && n < count; n++)
        ok = problem_of(arguments[n]) != frozen || override_one(settings, arguments[n], error);
    take_terms(settings, &tender->problem[problem]);
    if (settings->bench.seed != 0 && !*settings->bench.expect)
        strcpy(settings->bench.expect, "blind");
    *settings->report.file = *settings->trace.file = '\0'; // those are the command's
    return ok;
}

bool hc_tender_command_settings(const hc_tender *tender, int count, char *const *arguments,
                                hc_settings *settings, hc_error *error) {
    *settings = hc_settings_defaults();
    strcpy(settings->deck, tender->file);
    for (int n = 0; n < count; n++) {
        const hc_frozen_problem *frozen = problem_of(arguments[n]);
        if (frozen && hc_tender_place_of(tender, frozen) < 0)
            return hc_fail(error, HC_EXIT_INPUT, "command line: %.60s: %.400s has no [%s]",
                           arguments[n], tender->file, frozen->name);
        if (!frozen && !hc_deck_override(settings, arguments[n], error))
            return false;
    }
    return true;
}
