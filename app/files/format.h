// What the readers and writers of the model's files share: the header, the axes, and the records.
// Calls are collective unless they say otherwise.
#pragma once

#include "app/files/files.h"
#include "app/files/slab.h"

// The header is what a file says of itself: its kind, its format's version, and the model it fits.
enum { HC_FORMAT_VERSION = 1, HC_GRID_TEXT_BYTES = 1024 };

// All that fixes the meaning of the arrays, as lines of "name = value". A new line must be
// left out where it has its default, so that older files still match.
void hc_header_grid(const hc_model_settings *settings, char text[HC_GRID_TEXT_BYTES]);

// `kind` is "output" or "checkpoint". Collective.
void hc_header_write(const hc_hdf *file, const char *kind, const hc_model_settings *settings,
                     const char *settings_text);

// Refuses a file of another kind, a newer format or another grid.
bool hc_header_check(const hc_hdf *file, const char *kind, const hc_model_settings *settings,
                     hc_error *error);

// Checks that a dataset that a user wrote has the axes of the model's grid, in order and direction.
// Axes are [time,] [z,] y, x, with z if the field is `deep`. Sets `record` to the last one, or to
// HC_NO_RECORD. The outcome is the same on every rank.
bool hc_axes_check(const hc_hdf *file, hid_t dataset, const char *name, bool deep,
                   const hc_shape *shape, int64_t *record, hc_error *error);

// Writes the coordinates and the depth, and creates `time`, `step` and the fields, with no records.
void hc_variables_define(const hc_hdf *file, const hc_model *model);

// Drafts and files set aside are numbered from 1 to this.
enum { HC_MOST_COPIES = 999 };

// Which records of earlier runs a restart carries over into its output, and from which file.
typedef struct {
    int draft;          // the number of the draft that holds the records, or 0 for the file itself
    int64_t records;    // to carry over, from the first on
    bool set_aside;     // the file has records that are not among them, and so must be kept
    int64_t covered_at; // once the new records reach this step, they include all of the draft's
} hc_history;

// The name of a numbered neighbour of `path`, such as out.h5.partial-1. Not collective.
void hc_numbered_name(const char *path, const char *word, int number, char name[HC_PATH_BYTES]);

// Arguments are as for hc_output_open.
bool hc_history_find(hc_history *history, const char *path, const hc_model *model,
                     const char *settings, const hc_origin *origin, hc_error *error);

// The steps and times of an output file's records, for the caller to free.
typedef struct {
    int64_t count, *step;
    double *time;
} hc_timeline;

hc_timeline hc_timeline_read(const hc_hdf *file);
