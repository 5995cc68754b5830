// What a command tells of its work. Each part is printed and added to one JSON object.
//
// A command adds fields of its own with Jansson's calls on `json`. Rank 0's object is the one
// written. Calls are collective over the world.
#pragma once

#include "app/job.h"

#include <jansson.h>

typedef struct {
    const hc_settings *settings;
    json_t *json;
} hc_report;

// Refuses files that cannot be written, or one file named for two purposes. Then prints the title
// and records the schema, the command, the build, the settings, and the ranks, threads and nodes.
// If it succeeds, hc_report_close is due.
bool hc_report_open(hc_report *report, const char *command, const hc_settings *settings,
                    hc_error *error);

// What runs where: the grid, the partition and its balance, back end, GPUs and halo path.
void hc_report_job(hc_report *report, const hc_job *job);
void hc_report_machine(hc_report *report, const hc_domain *domain); // only the last three

// The table of timers, with min, mean and max over the ranks; the peaks of the device's arenas.
void hc_report_timers(hc_report *report);
void hc_report_arenas(hc_report *report, const hc_job *job);

// The table of checks. Each has its detail beside it, cut short unless it failed or `in_full`.
// Fails with HC_EXIT_CHECK, naming the first, if any has failed.
bool hc_report_checks(hc_report *report, const hc_checks *checks, bool in_full, hc_error *error);

// Adds a field such as "digest", as 16 hex digits.
void hc_report_digest(hc_report *report, const char *field, uint64_t digest);

// Prints the verdict, writes report.file and trace.file unless the input was refused, and frees the
// report. No device may have work queued. Unless `ok`, the verdict is "fail", `error` is recorded
// and the figure of merit is null; pass 0 for no figure. Returns `ok`, or false if a file cannot be
// written: end a command with `return` and this call.
bool hc_report_close(hc_report *report, bool ok, double cell_steps_per_second, hc_error *error);

// Adds a field. The value becomes the report's.
void hc_report_set(hc_report *report, const char *field, json_t *value);

// The facts of `halocline --version`.
json_t *hc_json_build(void);

// The widths of the parts of an axis, from its `parts + 1` cuts.
json_t *hc_json_widths(const int *start, int parts);

// JSON values that cannot fail: bytes that are not UTF-8 become U+FFFD, NaN and infinity null.
json_t *hc_json_text(const char *text);
json_t *hc_json_number(double value);
