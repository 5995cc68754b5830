// A tender: the problems that a buyer asks for, and the terms on which their results count.
// docs/tenders.md has its syntax. tender.c reads one, arguments.c gives each problem its
// settings, and submission.c, with conditions.c, holds a report to it.
#pragma once

#include "app/settings/settings.h"

typedef enum { HC_DOUBLE_PRECISION, HC_SINGLE_PRECISION } hc_precision;

typedef struct {
    const hc_frozen_problem *frozen;
    int line;             // of its heading
    hc_settings settings; // only the keys of [bench] count, with their lines in `origin`
    double weight, reference;
    int weight_line, reference_line;
} hc_tender_problem;

typedef struct {
    char file[HC_PATH_SIZE]; // as the user named it
    char name[200];          // for the committee's page, or empty
    hc_precision precision;
    int nodes;     // at least
    bool official; // the run rules must hold
    struct {
        int name, precision, nodes, official;
    } line; // of each key, or 0

    int count;
    hc_tender_problem problem[HC_FROZEN_PROBLEMS]; // in the order of the file
} hc_tender;

// From a deck's bytes. An error names the line. Needs no MPI.
bool hc_tender_parse(hc_tender *tender, const char *file, const char *bytes, size_t size,
                     hc_error *error);

// From the file or the built-in tender that a command's first argument names. NULL on failure, and
// otherwise for the caller to free. Collective over the world.
hc_tender *hc_tender_load(int count, char *const *arguments, hc_error *error);

// The built-in problem that the first `length` bytes of the text name, or NULL.
const hc_frozen_problem *hc_problem_named(const char *text, size_t length);

// The index of a problem in the tender, or -1.
int hc_tender_place_of(const hc_tender *tender, const hc_frozen_problem *frozen);

// "double" or "single".
const char *hc_tender_precision(const hc_tender *tender);

// The settings of a problem: its built-in deck, then the tender's keys, then the arguments. An
// argument such as bench-solver.comm.method=rma is for one problem only. Needs no MPI.
bool hc_tender_settings(const hc_tender *tender, int problem, int count, char *const *arguments,
                        hc_settings *settings, hc_error *error);

// The settings of the command itself, such as report.file: the arguments that are for all problems.
bool hc_tender_command_settings(const hc_tender *tender, int count, char *const *arguments,
                                hc_settings *settings, hc_error *error);

// The field `tender` of a report.
json_t *hc_json_tender(const hc_tender *tender);

// Holds a report of `suite` to a tender, and returns an item of an audit's `submissions`, without
// its file and place. `terms` is hc_json_tender's. Answers are checked for the problems to which
// the caller has added patch_digest and patch_trail. Needs no MPI.
json_t *hc_judge_submission(const hc_tender *tender, const json_t *terms, const json_t *suite);
