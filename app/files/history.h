// Which records of earlier runs a restart carries over into its output, and from which file.
#pragma once

#include "app/files/checkpoint.h"
#include "app/files/hdf.h"

// Drafts and files set aside are numbered from 1 to this.
enum { HC_MOST_COPIES = 999 };

typedef struct {
    int draft;        // the number of the draft that holds the records, or 0 for the file itself
    int64_t records;  // to carry over, from the first on
    bool set_aside;   // the file has records that are not among them, and so must be kept
    int64_t spent_at; // once the new records reach this step, they include all of the draft's
} hc_history;

// The name of a numbered neighbour of `path`, such as out.h5.partial-1. Not collective.
void hc_numbered_name(const char *path, const char *word, int number, char name[HC_PATH_BYTES]);

// Collective. Arguments are as for hc_output_open.
bool hc_history_find(hc_history *history, const char *path, const hc_model *model,
                     const char *settings, const hc_origin *origin, hc_error *error);

// The steps and times of an output file's records, for the caller to free. Collective.
typedef struct {
    int64_t count, *step;
    double *time;
} hc_timeline;

hc_timeline hc_timeline_read(const hc_hdf *file);
