// The results of a command: one tree, from which app/report/ makes both the text and the JSON.
//
// Rank 0's tree is the one that counts. Calls that take the results are collective over the world.
#pragma once

#include "comm/runtime.h"
#include "memory/text.h"
#include "physics/job.h"
#include "verify/machine.h"
#include "verify/run.h"

#include <jansson.h>

typedef struct hc_results {
    json_t *tree;
    hc_checks checks; // hc_results_add_checks puts them in the tree
    hc_machine_settings machine;
    const char *sysfs; // where it is mounted; NULL or empty leaves it unread

    // Prints what is new in the tree. A long command calls it on its way, so that a log shows how
    // far the command got.
    void (*show)(struct hc_results *results);
    uint64_t shown; // for `show` to keep
} hc_results;

// Adds fields to an object. The format is that of an object for Jansson's json_pack.
void hc_json_add(json_t *object, const char *format, ...);

// Adds an item, in a format for json_pack, to the object's list of this name, made if need be.
void hc_json_append(json_t *object, const char *list, const char *format, ...);

// The object within an object that has this name, made if need be.
json_t *hc_json_member(json_t *object, const char *name);

// Values that JSON cannot hold as they are. Bytes that are not UTF-8 are left out, and NaN and
// infinity become null.
json_t *hc_json_text(const char *text);
json_t *hc_json_number(double value);

json_t *hc_json_digest(uint64_t digest); // 16 hex digits
json_t *hc_json_partition(const hc_partition *partition);

// A field's value, or 0 or "" if the object has no such number or text.
double hc_json_get(const json_t *object, const char *field);
const char *hc_json_get_text(const json_t *object, const char *field);

// Whether a field is true, and whether it is this text.
bool hc_json_is(const json_t *object, const char *field);
bool hc_json_says(const json_t *object, const char *field, const char *text);

// Loops over the items of an object's list, and counts them in `n`.
#define HC_EACH_ITEM(item, n, object, list)                                                        \
    for (size_t n = 0; n < json_array_size(json_object_get(object, list)); n++)                    \
        for (const json_t *item = json_array_get(json_object_get(object, list), n); item;          \
             item = NULL)

// What runs where: the hardware, the back end, the GPUs and the halo path. It takes the census.
void hc_results_add_machine(hc_results *results, const hc_domain *domain);

// Adds the grid and its partition too, and shows them. Fails if ranks differ in back end. A rank
// that takes no part in the job passes one that was never created.
bool hc_results_add_job(hc_results *results, const hc_job *job, hc_error *error);

// Where the time, the memory and the energy went: the timers, the arenas and the joules.
void hc_results_add_usage(hc_results *results, const hc_run *run);

// Adds the time of a step and the cell-steps a second, and returns the second.
double hc_results_add_speed(hc_results *results, const hc_run *run);

enum { HC_DAYS_A_YEAR = 365 };

// The same speed, as years of model time in a day.
void hc_results_add_years_per_day(hc_results *results, const hc_model_settings *model,
                                  double cell_steps_per_second);

// Returns `ok` unless a check has failed. Then it fails with HC_EXIT_CHECK, naming the first such
// check, but leaves an earlier error as it is.
bool hc_results_add_checks(hc_results *results, bool ok, hc_error *error);
