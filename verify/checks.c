// The list of checks.
#include "verify/checks.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

hc_check *hc_checks_add(hc_checks *checks, const char *name, bool pass, double value, double limit,
                        const char *format, ...) {
    hc_check check = {"", pass ? HC_CHECK_PASS : HC_CHECK_FAIL, value, limit, ""};
    snprintf(check.name, sizeof check.name, "%s", name);
    HC_FORMAT(check.detail, format);
    checks->check = realloc(checks->check, (checks->count + 1) * sizeof check);
    if (!checks->check)
        hc_fatal(HC_EXIT_SYSTEM, "out of memory for the list of checks");
    checks->check[checks->count] = check;
    return &checks->check[checks->count++];
}

hc_check *hc_checks_skip(hc_checks *checks, const char *name, const char *why) {
    hc_check *check = hc_checks_add(checks, name, false, NAN, NAN, "%s", why);
    check->status = HC_CHECK_NOT_RUN;
    return check;
}

hc_check *hc_checks_find(const hc_checks *checks, const char *name) {
    for (int n = 0; n < checks->count; n++)
        if (strcmp(checks->check[n].name, name) == 0)
            return &checks->check[n];
    return NULL;
}

void hc_checks_drop_if_not_run(hc_checks *checks, const char *name) {
    hc_check *check = hc_checks_find(checks, name);
    if (!check || check->status != HC_CHECK_NOT_RUN)
        return;
    const hc_check *end = checks->check + --checks->count;
    memmove(check, check + 1, (size_t)(end - check) * sizeof *check);
}

const hc_check *hc_checks_failure(const hc_checks *checks) {
    for (int n = 0; n < checks->count; n++)
        if (checks->check[n].status == HC_CHECK_FAIL)
            return &checks->check[n];
    return NULL;
}

void hc_checks_destroy(hc_checks *checks) {
    free(checks->check);
    *checks = (hc_checks){0};
}

const char *hc_outcome_name(hc_outcome status) {
    static const char *const names[] = {"not run", "pass", "fail"};
    return names[status];
}
