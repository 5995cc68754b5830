// The beginning and the end of a command's report.
#include "app/report/report.h"

#include "app/files/replace.h"
#include "app/generated.h"
#include "app/report/write.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <hdf5.h>
#include <string.h>
#include <unistd.h>

// Whether `path` is a name such as OUTPUT.partial-1, which the output may take for itself.
static bool is_taken_by(const char *output, const char *path) {
    char stem[HC_PATH_SIZE];
    char *dot = strrchr(strcpy(stem, path), '.');
    if (!*output || !dot ||
        (strncmp(dot, ".partial-", 9) != 0 && strncmp(dot, ".earlier-", 9) != 0))
        return false;
    *dot = '\0';
    return hc_same_file(stem, output);
}

static bool check_files(const hc_settings *settings, hc_error *error) {
    enum { CHECKPOINT, FIRST_TEXT = 2, WRITTEN = 5, RESTART = WRITTEN, FILES = 9 };
    const char *const files[FILES][2] = {
        {"checkpoint.file", settings->checkpoint.file},
        {"output.file", settings->output.file},
        {"report.file", settings->report.file},
        {"trace.file", settings->trace.file},
        {"diagnose.drain_file", settings->diagnose.drain_file},
        {"init.restart", settings->init.restart},
        {"init.file", settings->init.file},
        {"diagnose.baseline", settings->diagnose.baseline},
        {"the deck", access(settings->deck, F_OK) == 0 ? settings->deck : ""},
    };
    for (int n = 0; n < WRITTEN; n++) {
        const char *key = files[n][0], *path = files[n][1];
        if (*path && !hc_check_writable(key, path, n >= FIRST_TEXT, error))
            return false;
        if (is_taken_by(settings->output.file, path))
            return hc_fail(error, HC_EXIT_INPUT,
                           "%s: output.file may need the name %.400s; choose another", key, path);
        for (int other = n + 1; *path && other < FILES; other++)
            if (*files[other][1] && !(n == CHECKPOINT && other == RESTART) &&
                hc_same_file(path, files[other][1]))
                return hc_fail(error, HC_EXIT_INPUT,
                               "%s and %s are the same file, %.400s; give each a name of its own",
                               key, files[other][0], path);
    }
    return true;
}

// `suite` and `audit` have no model of their own, so their defaults would say nothing.
void hc_report_settings(hc_results *results, const hc_settings *settings) {
    const bool has_model = settings->job.model.shape.nx > 0;
    json_t *all = json_object();
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++)
        if (has_model || hc_settings_given(settings, key->name))
            json_object_set_new(all, key->name, hc_json_text(hc_key_get(key, settings).text));
    hc_json_add(results->tree, "{so}", "settings", all);
}

json_t *hc_json_build(void) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING], hdf5[32];
    int length;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, "\n,")] = '\0';
    for (char *tab = strchr(mpi, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    snprintf(hdf5, sizeof hdf5, "%d.%d.%d", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
    const char *const facts[][2] = {
        {"version", hc_build.version},
        {"commit", hc_build.commit},
        {"precision", hc_build.precision},
        {"compiler", hc_build.compiler},
        {"flags", hc_build.flags},
        {"arch", hc_build.arch},
        {"gpu", hc_gpu_platform()},
        {"gpu_runtime", hc_gpu_is_stand_in() ? "stand-in" : ""},
        {"gpu_targets", hc_build.gpu_targets},
        {"gpu_cc", hc_build.gpu_compiler},
        {"gpu_flags", hc_build.gpu_flags},
        {"mpi", mpi},
        {"hdf5", hdf5},
    };
    json_t *build = json_object();
    for (size_t n = 0; n < sizeof facts / sizeof *facts; n++)
        if (*facts[n][1])
            json_object_set_new(build, facts[n][0], hc_json_text(facts[n][1]));
    return build;
}

bool hc_report_open(hc_results *results, const char *command, const hc_settings *settings,
                    hc_error *error) {
    const hc_world *world = hc_world_get();
    if (!hc_agree(MPI_COMM_WORLD, world->rank > 0 || check_files(settings, error), error))
        return false;
    hc_stop_signals_catch();
    if (*settings->trace.file)
        hc_trace_file_begin(settings->trace.spans);
    *results = (hc_results){.tree = json_object(),
                            .machine = settings->machine,
                            .sysfs = settings->diagnose.sysfs,
                            .show = hc_print_results};
    hc_json_add(results->tree, "{si ss so sn sn ss si si si so}", "schema", 1, "command", command,
                "deck", hc_json_text(settings->deck), "verdict", "cell_steps_per_second",
                "precision", HC_PRECISION, "ranks", world->ranks, "threads", world->threads,
                "nodes", world->nodes, "build", hc_json_build());
    hc_json_add(results->tree, "{sb}", "stand_in", hc_gpu_is_stand_in());
    hc_report_settings(results, settings);
    results->show(results);
    hc_report_watch_deadlines(results, settings);
    return true;
}

static bool write_files(json_t *tree, const hc_settings *settings, hc_error *error) {
    const bool traced = !*settings->trace.file || hc_trace_file_write(settings->trace.file, error);
    if (!traced)
        hc_report_record_failure(tree, error);
    return hc_agree(MPI_COMM_WORLD, hc_report_write(tree, settings, error), error) && traced;
}

static bool finish(hc_results *results, const hc_settings *settings, bool ok, hc_error *error) {
    json_t *tree = results->tree;
    hc_json_add(tree, "{sb}", "stopped_by_signal", hc_world_get()->stopped_by != NULL);
    results->show(results);
    hc_json_add(tree, "{ss}", "verdict", "pass");
    hc_report_settings(results, settings);
    if (!ok)
        hc_report_record_failure(tree, error);
    if (!json_object_get(tree, "checks")) // the command failed before it made any
        hc_json_add(tree, "{s[]}", "checks");
    hc_error unwritten;
    const bool written = write_files(tree, settings, &unwritten);
    if (!written) {
        hc_json_add(tree, "{ss}", "verdict", "fail");
        if (ok)
            *error = unwritten;
        else
            hc_complain("error", "%s", unwritten.text);
    }
    hc_print_verdict(tree);
    return ok && written;
}

bool hc_report_close(hc_results *results, const hc_settings *settings, bool ok, hc_error *error) {
    if (ok || error->status != HC_EXIT_INPUT)
        ok = finish(results, settings, ok, error);
    hc_report_forget_deadlines(results);
    json_decref(results->tree);
    hc_checks_destroy(&results->checks);
    return ok;
}
