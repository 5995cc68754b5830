// What the files that judge a submission share.
#pragma once

#include "app/report/report.h"
#include "app/tender/tender.h"

typedef struct {
    const hc_tender *tender;
    json_t *reasons, *notes;
    json_t *rules; // where a broken run rule goes: to the reasons, or to the notes

    // The problem at hand.
    const char *name; // or NULL for the suite as a whole
    const hc_tender_problem *asked;
    const json_t *report;
} hc_judgement;

static inline double number(const hc_judgement *a, const char *path) {
    return hc_number_at(a->report, path);
}

static inline const char *text(const hc_judgement *a, const char *path) {
    const char *value = json_string_value(hc_json_at(a->report, path));
    return value ? value : "missing";
}

// Adds a sentence to a list, with the name of the problem at hand before it.
HC_PRINTF(3, 4)
static inline void hc_add_finding(const hc_judgement *a, json_t *list, const char *format, ...) {
    char text[1024], finding[sizeof text + 64];
    HC_FORMAT(text, format);
    snprintf(finding, sizeof finding, "%s%s%s", a->name ? a->name : "", a->name ? ": " : "", text);
    json_array_append_new(list, hc_json_text(finding));
}

// `job` has the settings that the vendor's job must have had.
void hc_check_fill(const hc_judgement *a, const hc_job_settings *job);

// Checks the nodes, the duration, the network and the run rules.
void hc_check_conditions(const hc_judgement *a);
