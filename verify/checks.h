// The list of checks that a command makes, from which come its table, report and verdict.
#pragma once

#include "memory/error.h"

// A check that compared nothing has not run. It never passes.
typedef enum { HC_CHECK_NOT_RUN, HC_CHECK_PASS, HC_CHECK_FAIL } hc_outcome;

typedef struct {
    char name[40];
    hc_outcome status;
    double value, limit; // either may be NaN or infinite, which JSON writes as null
    char detail[512];    // what was compared, where it failed, or why it did not run
} hc_check;

// All zero is an empty list.
typedef struct hc_checks {
    int count;
    hc_check *check;
} hc_checks;

// Each appends one check and returns it, valid until the next is added. The format makes `detail`.
hc_check *hc_checks_add(hc_checks *checks, const char *name, bool pass, double value, double limit,
                        const char *format, ...) HC_PRINTF(6, 7);
hc_check *hc_checks_skip(hc_checks *checks, const char *name, const char *why);

// The check of this name, or NULL.
hc_check *hc_checks_find(const hc_checks *checks, const char *name);

// Takes a check off the list if it is there and has not run.
void hc_checks_drop_if_not_run(hc_checks *checks, const char *name);

// The first check that failed, or NULL: then the verdict is "pass".
const hc_check *hc_checks_failure(const hc_checks *checks);

void hc_checks_destroy(hc_checks *checks);

// "not run", "pass" or "fail".
const char *hc_outcome_name(hc_outcome status);
