// The report's beginning and end, and the table of checks.
#include "app/report/report.h"

#include "app/build_facts.h"
#include "app/files/replace.h"
#include "app/report/console.h"
#include "app/settings/keys.h"
#include "app/trace_file.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void hc_report_set(hc_report *report, const char *field, json_t *value) {
    json_object_set_new(report->json, field, value);
}

static bool check_files(const hc_settings *settings, hc_error *error) {
    enum { CHECKPOINT, WRITTEN = 4, RESTART = WRITTEN, FILES = 7 };
    const char *const files[FILES][2] = {
        {"checkpoint.file", settings->checkpoint.file},
        {"output.file", settings->output.file},
        {"report.file", settings->report.file},
        {"trace.file", settings->trace.file},
        {"init.restart", settings->init.restart},
        {"init.file", settings->init.file},
        {"the deck", access(settings->deck, F_OK) == 0 ? settings->deck : ""},
    };
    for (int n = 0; n < WRITTEN; n++) {
        const char *key = files[n][0], *path = files[n][1];
        if (*path && !hc_check_writable(key, path, error))
            return false;
        for (int other = n + 1; *path && other < FILES; other++)
            if (*files[other][1] && !(n == CHECKPOINT && other == RESTART) &&
                hc_same_file(path, files[other][1]))
                return hc_fail(error, HC_EXIT_INPUT,
                               "%s and %s are the same file, %.400s; give each a name of its own",
                               key, files[other][0], path);
    }
    return true;
}

static json_t *settings_json(const hc_settings *settings) {
    json_t *all = json_object();
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++)
        json_object_set_new(all, key->name, hc_json_text(hc_key_get(key, settings).text));
    return all;
}

bool hc_report_open(hc_report *report, const char *command, const hc_settings *settings,
                    hc_error *error) {
    const hc_world *world = hc_world_get();
    if (!hc_agree(MPI_COMM_WORLD, world->rank > 0 || check_files(settings, error), error))
        return false;
    if (*settings->trace.file)
        hc_trace_file_begin(MPI_COMM_WORLD, settings->trace.spans);
    hc_say("Halocline %s, %s precision\n", hc_build.version, HC_PRECISION);
    hc_say_item(command, "%s", settings->deck);
    if (settings->verify.inject != HC_FAULT_NONE)
        hc_say_item("FAULT", "%s is injected on purpose", hc_fault_names[settings->verify.inject]);
    *report =
        (hc_report){settings, json_pack("{si ss so sn sn ss si si si s[]}", "schema", 1, "command",
                                        command, "deck", hc_json_text(settings->deck), "verdict",
                                        "cell_steps_per_second", "precision", HC_PRECISION, "ranks",
                                        world->ranks, "threads", world->threads, "nodes",
                                        world->nodes, "checks")};
    return true;
}

static hc_label figure(const hc_check *check, double value) {
    hc_label label = {""};
    if (check->status != HC_CHECK_NOT_RUN && !isnan(value))
        snprintf(label.text, sizeof label.text, "%.3g", value);
    return label;
}

static void print_check(const hc_check *check, bool in_full) {
    enum { ROOM = 24 };
    const bool beside = strlen(check->detail) <= ROOM;
    hc_say("  %-26.26s %-7s %9s %9s %s\n", check->name,
           check->status == HC_CHECK_FAIL ? "FAIL" : hc_outcome_name(check->status),
           figure(check, check->value).text, figure(check, check->limit).text,
           beside ? check->detail : "");
    if (!beside && (in_full || check->status != HC_CHECK_PASS))
        hc_say_item("", "%s", check->detail);
}

bool hc_report_checks(hc_report *report, const hc_checks *checks, bool in_full, hc_error *error) {
    hc_say("\n%-28s %-7s %9s %9s\n", "Checks", "", "value", "limit");
    for (const hc_check *check = checks->check; check < checks->check + checks->count; check++) {
        print_check(check, in_full);
        json_array_append_new(json_object_get(report->json, "checks"),
                              json_pack("{so ss so so so}", "name", hc_json_text(check->name),
                                        "status", hc_outcome_name(check->status), "value",
                                        hc_json_number(check->value), "limit",
                                        hc_json_number(check->limit), "detail",
                                        hc_json_text(check->detail)));
    }
    hc_say("\n");
    const hc_check *failed = hc_checks_failure(checks);
    return !failed || hc_fail(error, HC_EXIT_CHECK, "the check \"%s\" failed: %s", failed->name,
                              failed->detail);
}

void hc_report_digest(hc_report *report, const char *field, uint64_t digest) {
    char text[17];
    snprintf(text, sizeof text, "%016llx", (unsigned long long)digest);
    hc_say("%s: %s\n", field, text);
    hc_report_set(report, field, json_string(text));
}

static void record_failure(hc_report *report, const hc_error *error) {
    hc_report_set(report, "verdict", json_string("fail"));
    hc_report_set(report, "cell_steps_per_second", json_null());
    hc_report_set(report, "error", hc_json_text(error->text));
}

static bool write_json(hc_report *report, hc_error *error) {
    hc_report_set(report, "build", hc_json_build());
    hc_report_set(report, "settings", settings_json(report->settings));
    const size_t size = json_dumpb(report->json, NULL, 0, JSON_INDENT(2));
    char *text = hc_allocate(size + 2, 1);
    json_dumpb(report->json, text, size, JSON_INDENT(2));
    text[size] = '\n';
    const bool ok = hc_replace_text(report->settings->report.file, text, error);
    free(text);
    return ok;
}

static bool write_files(hc_report *report, hc_error *error) {
    const hc_settings *settings = report->settings;
    const bool traced =
        !*settings->trace.file || hc_trace_file_write(MPI_COMM_WORLD, settings->trace.file, error);
    if (!traced)
        record_failure(report, error);
    const bool skip = !*settings->report.file || hc_world_get()->rank > 0;
    return hc_agree(MPI_COMM_WORLD, skip || write_json(report, error), error) && traced;
}

bool hc_report_close(hc_report *report, bool ok, double cell_steps_per_second, hc_error *error) {
    const bool refused = !ok && error->status == HC_EXIT_INPUT;
    const bool scored = ok && cell_steps_per_second > 0;
    hc_report_set(report, "verdict", json_string("pass"));
    hc_report_set(report, "cell_steps_per_second",
                  hc_json_number(scored ? cell_steps_per_second : NAN));
    if (!ok)
        record_failure(report, error);

    hc_error unwritten;
    const bool written = refused || write_files(report, &unwritten);
    json_decref(report->json);
    if (!written && ok)
        *error = unwritten;
    else if (!written)
        hc_complain("error", "%s", unwritten.text);

    if (scored)
        hc_say("figure of merit: %.4g cell-steps a second\n", cell_steps_per_second);
    if (!refused)
        hc_say("verdict: %s\n", ok && written ? "pass" : "fail");
    return ok && written;
}
