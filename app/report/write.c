// Writes report.file and diagnose.drain_file: at a command's end, on its way, or at a deadline.
#include "app/report/write.h"

#include "app/files/replace.h"

#include <stdlib.h>

void hc_report_record_failure(json_t *tree, const hc_error *error) {
    hc_json_add(tree, "{ss sn so}", "verdict", "fail", "cell_steps_per_second", "error",
                hc_json_text(error->text));
}

static bool write_json(const json_t *tree, const char *path, hc_error *error) {
    const size_t size = json_dumpb(tree, NULL, 0, JSON_INDENT(2));
    char *text = hc_allocate(size + 2, 1);
    json_dumpb(tree, text, size, JSON_INDENT(2));
    text[size] = '\n';
    const bool ok = hc_replace_text(path, text, error);
    free(text);
    return ok;
}

// Only a diagnosis has a list to write.
static bool write_drain_list(const json_t *tree, const char *path, hc_error *error) {
    const json_t *drain = json_object_get(tree, "drain");
    char *text = hc_allocate(json_array_size(drain) + 1, HC_HOST_SIZE + 1), *end = text;
    HC_EACH_ITEM (host, n, tree, "drain")
        end += sprintf(end, "%s\n", json_string_value(host));
    const bool ok = !drain || hc_replace_text(path, text, error);
    free(text);
    return ok;
}

// A pipe gets only the last of a command's reports.
bool hc_report_write(const json_t *tree, const hc_settings *settings, hc_error *error) {
    const char *report = settings->report.file, *drain = settings->diagnose.drain_file;
    const bool last = !hc_json_is(tree, "interim");
    return hc_world_get()->rank > 0 ||
           ((!*report || (!last && hc_is_appended_to(report)) || write_json(tree, report, error)) &&
            (!*drain || (!last && hc_is_appended_to(drain)) ||
             write_drain_list(tree, drain, error)));
}

// Takes over the tree, which is a copy of that of a command that has not ended.
static void write_unfinished(json_t *tree, const hc_settings *settings, const char *why) {
    hc_error error;
    hc_fail(&error, HC_EXIT_SYSTEM, "%s", why);
    hc_report_record_failure(tree, &error);
    if (!json_object_get(tree, "checks"))
        hc_json_add(tree, "{s[]}", "checks");
    if (!hc_report_write(tree, settings, &error))
        hc_complain("warning", "%s", error.text);
    json_decref(tree);
}

void hc_report_refresh(const hc_results *results, const hc_settings *settings, const char *why) {
    json_t *interim = json_copy(results->tree);
    hc_json_add(interim, "{sb}", "interim", true);
    write_unfinished(interim, settings, why);
}

// The command whose files a deadline should write.
static struct {
    const hc_results *results;
    const hc_settings *settings;
} open_report;

static void name_silent_rank(json_t *tree, const hc_deadline *deadline) {
    static const char reason[] = "it stopped answering",
                      remedy[] = "look at the host and its cable";
    json_t *host = hc_json_text(deadline->host), *suspect = NULL;
    HC_EACH_ITEM (known, n, tree, "suspects")
        suspect = hc_json_get(known, "rank") == deadline->rank ? (json_t *)known : suspect;
    if (!suspect) {
        suspect = json_pack("{si sO ss}", "rank", deadline->rank, "host", host, "reason", reason);
        hc_json_append(tree, "suspects", "o", suspect);
    }
    if (json_object_get(tree, "drain")) {
        json_t *finding =
            json_pack("{ss ss ss}", "probe", "deadline", "reason", reason, "remedy", remedy);
        json_object_update_missing(suspect, finding);
        hc_json_append(suspect, "findings", "o", finding);
        bool listed = false;
        HC_EACH_ITEM (known, n, tree, "drain")
            listed |= json_equal(known, host);
        if (deadline->certain && !listed)
            hc_json_append(tree, "drain", "O", host);
    }
    json_decref(host);
}

static void report_deadline(const hc_deadline *deadline) {
    json_t *tree = json_deep_copy(open_report.results->tree);
    hc_json_add(tree, "{sb}", "stopped_by_signal", false);
    if (deadline->rank >= 0)
        name_silent_rank(tree, deadline);
    write_unfinished(tree, open_report.settings, deadline->message);
}

void hc_report_watch_deadlines(const hc_results *results, const hc_settings *settings) {
    if (open_report.results)
        return;
    open_report.results = results;
    open_report.settings = settings;
    hc_on_deadline(report_deadline);
}

void hc_report_forget_deadlines(const hc_results *results) {
    if (open_report.results != results)
        return;
    hc_on_deadline(NULL);
    open_report.results = NULL;
}
