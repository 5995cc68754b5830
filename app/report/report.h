// What a command tells of its work: the text and the JSON that are made from its tree of results,
// the timeline, and messages. Only the world's rank 0 prints.
#pragma once

#include "app/settings/settings.h"

// Refuses files that cannot be written, or one file named for two purposes. Then starts the tree,
// with the command, the build and the settings, and prints the title. From here on a signal
// leaves time to report, and a deadline writes the report where it can. If it succeeds,
// hc_report_close is due. Collective over the world.
bool hc_report_open(hc_results *results, const char *command, const hc_settings *settings,
                    hc_error *error);

// Puts the settings in the tree anew, for a command that has changed them.
void hc_report_settings(hc_results *results, const hc_settings *settings);

// Writes report.file and diagnose.drain_file as they stand so far, in case the job is killed. That
// report is marked as interim, and has failed because of `why`. A pipe gets only the last report.
void hc_report_refresh(const hc_results *results, const hc_settings *settings, const char *why);

// Prints the rest and the verdict, and writes report.file and trace.file, unless the input was
// refused. Then frees the results. Unless `ok`, the verdict is "fail", `error` is recorded, and
// there is no figure of merit. Returns `ok`, or false if a file cannot be written. No device may
// have work queued. Collective over the world.
bool hc_report_close(hc_results *results, const hc_settings *settings, bool ok, hc_error *error);

// A report of schema 1, for the caller to release, from a file or from its bytes. It may have any
// encoding that a deck may have. Needs no MPI.
json_t *hc_report_read(const char *path, hc_error *error);
json_t *hc_report_parse(const char *path, const char *bytes, size_t size, hc_error *error);

// Appends to the list `reasons` each way in which a report's figures contradict each other. A
// figure that the report lacks contradicts nothing. For a suite, this leaves out its problems.
void hc_report_find_contradictions(const json_t *report, json_t *reasons);

// Fails with HC_EXIT_INPUT if a report, or any problem of a suite, contradicts itself.
bool hc_report_is_consistent(const char *path, const json_t *report, hc_error *error);

// A report's timer, its check, or a suite's problem of this name; or NULL.
json_t *hc_report_timer(const json_t *report, const char *name);
json_t *hc_report_check(const json_t *report, const char *name);
json_t *hc_suite_problem(const json_t *suite, const char *name);

// The weighted geometric mean of rate over reference, with the problems, weights and references of
// a report's field `tender`. NaN if the suite lacks a rate for one of them.
double hc_suite_score(const json_t *suite, const json_t *tender);

typedef struct {
    bool csv;
    double least_speed_up; // a report below it is a regression
} hc_comparison_options;

// Prints reports side by side, each against the first, as a table or as CSV. It fails before it
// prints anything if they cannot be ranked, and with HC_EXIT_CHECK after a regression. `paths` are
// their names.
bool hc_reports_compare(int count, json_t *const *reports, char *const *paths,
                        hc_comparison_options options, hc_error *error);

// The same for reports of `diagnose`, host by host.
bool hc_diagnoses_compare(int count, json_t *const *reports, char *const *paths,
                          hc_comparison_options options, hc_error *error);

// Fails with HC_EXIT_INPUT unless a report is the last of a `diagnose`, and names each rank's host.
bool hc_report_has_hosts(const char *path, const json_t *report, hc_error *error);

// Fails, naming a difference, unless two diagnoses ran the same patch on the same back end.
bool hc_diagnoses_are_alike(const json_t *earlier, const json_t *later, hc_error *error);

// How a report's machine, build, keys and environment differ from those of `base`, as lines such as
// "ranks: 1 -> 2". For the caller to release.
json_t *hc_report_differences(const json_t *report, const json_t *base);
void hc_say_differences(const json_t *report, const json_t *base); // prints those lines

// Prints one cell of CSV, in quotes if `quoted` or if it needs them.
void hc_say_cell(const char *words, bool quoted);

// The facts of `halocline --version`.
json_t *hc_json_build(void);

// Prints each part of the tree that is there and has not been printed yet, but for the verdict.
void hc_print_results(hc_results *results);
void hc_print_verdict(const json_t *tree);

// Prints what init.file gave, if anything.
void hc_print_initial(const json_t *tree);

// Print the field `machine`, and the energy if it is known.
void hc_print_hardware(const json_t *tree);
void hc_print_energy(const json_t *tree);

// What a benchmark has printed of its course. All zero is nothing.
typedef struct {
    int rows;
    double changed; // the time of the last change of rate
} hc_watch;

// The first prints a row of progress, and any new change of rate. The second prints all changes,
// and the slow hosts.
void hc_print_latest(const json_t *tree, hc_watch *watch);
void hc_print_series(const json_t *tree);

// Prints the estimate of `plan`.
void hc_print_estimate(const json_t *tree);

// Print one probe's figures and advice, and the suspects of a diagnosis.
void hc_print_probe(const json_t *tree, const char *probe);
void hc_print_diagnosed_suspects(const json_t *tree);

// Print a tender, the end of a suite, and the submissions of an audit.
void hc_print_tender(const json_t *tree);
void hc_print_suite(const json_t *tree);
void hc_print_audit(const json_t *tree);

// The value at a path such as "settings/grid.nx" or "copies/0", or NULL; and its number, or NaN.
json_t *hc_json_at(const json_t *object, const char *path);
double hc_number_at(const json_t *object, const char *path);

// Prints text with fields of `object` in it, as an item with this label or, if that is NULL, as it
// is. The format is first that of printf. Then each {path:style} becomes the value at that path,
// such as {settings/grid.nx} or {copies/0}. The style is optional: a width, a format such as 9.3f,
// or a width and `time` or `bytes`. Users' text must come through a path, and not as an argument.
void hc_show(const json_t *object, const char *label, const char *format, ...) HC_PRINTF(3, 4);

// The timeline of trace.file. The ranks share `spans` evenly, and each keeps its earliest. Both
// calls are collective over the world.
void hc_trace_file_begin(int spans);
bool hc_trace_file_write(const char *path, hc_error *error);

// Progress is one line that updates itself on a terminal, and plain rows in a log.
typedef struct {
    int64_t first, every;   // steps; `every` is 0 to choose
    int64_t shown;          // the step of the latest row, or -1
    double began, shown_at; // by hc_now
    int64_t steps;          // the run's totals at the latest row
    double seconds;
    bool terminal;
} hc_progress;

hc_progress hc_progress_begin(int64_t first, int64_t every);
bool hc_progress_due(const hc_progress *progress,
                     const hc_run *run); // by the clock, so ranks may differ
void hc_progress_show(hc_progress *progress, const hc_run *run, hc_vitals vitals);

void hc_say(const char *format, ...) HC_PRINTF(1, 2);

// False, with a message, if any of that text could not be written.
bool hc_all_was_said(void);

// "  label   text", with the text folded to fit 80 columns.
void hc_say_item(const char *label, const char *format, ...) HC_PRINTF(2, 3);

// A "note", a "warning" or an "error", on standard error. It is not folded, so that grep finds a
// phrase.
void hc_complain(const char *kind, const char *format, ...) HC_PRINTF(2, 3);
