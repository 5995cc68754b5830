// What the files of this folder share. Calls are collective unless they say otherwise.
#pragma once

#include "app/files/files.h"
#include "app/files/replace.h"
#include "comm/collective.h"

#include <hdf5.h>

#define HC_H5_REAL (sizeof(hc_real) == 8 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT)

// An HDF5 file that the ranks share. HDF5 does not recover from a failed parallel write: closing
// the file may then crash or hang. So space is reserved before each write, and a write that still
// fails ends the job.
typedef struct {
    hid_t id;
    MPI_Comm comm;
    int rank;
    const char *key; // the setting that named it, for messages
    char path[HC_PATH_BYTES];
} hc_hdf;

// Put these around HDF5 calls, which block. They nest, and each one renews the deadline.
void hc_hdf_enter(void);
void hc_hdf_leave(void);

// Not collective.
hc_hdf hc_hdf_named(const char *key, const char *path, MPI_Comm comm);

// For reading. A file that is missing, damaged or not HDF5 is bad input.
bool hc_hdf_open(hc_hdf *file, hc_error *error);

// For writing, with `bytes` reserved. It fails if the file exists. A failure leaves no new file.
bool hc_hdf_create(hc_hdf *file, int64_t bytes, hc_error *error);
bool hc_hdf_reserve(const hc_hdf *file, int64_t bytes, hc_error *error);

// Harmless on a file that is not open.
void hc_hdf_close(hc_hdf *file);

// Closes the file, and gives it the place of `path`.
bool hc_hdf_publish(hc_hdf *file, const char *path, hc_error *error);

// Passes on the result of an HDF5 call that writes, or ends the job if it is a failure.
hid_t hc_hdf_must(const hc_hdf *file, hid_t result);

// Fills in an error of bad input that starts with the key and the path. Not collective.
bool hc_hdf_refuse(const hc_hdf *file, hc_error *error, const char *format, ...) HC_PRINTF(3, 4);

// With `chunk`, the first axis can grow. Nothing is written to fill it.
hid_t hc_hdf_create_dataset(const hc_hdf *file, const char *name, hid_t type, int axes,
                            const hsize_t *size, const hsize_t *chunk);

// An invalid handle unless the dataset is there, with this size.
hid_t hc_hdf_open_dataset(const hc_hdf *file, const char *name, int axes, const hsize_t *size);

// False only for a field that is newer than the file, which then rightly lacks its dataset.
bool hc_hdf_should_have(const hc_hdf *file, const hc_field_row *row, const char *name);

// The count of axes, or -1 if `dataset` is not one.
int hc_hdf_extent(hid_t dataset, hsize_t size[H5S_MAX_RANK]);

// Attributes of a file or a dataset. Every rank puts the same value.
void hc_hdf_put(const hc_hdf *file, hid_t object, const char *name, hid_t type, const void *value);
void hc_hdf_put_text(const hc_hdf *file, hid_t object, const char *name, const char *text);

// Reads an attribute of up to `capacity` numbers, and returns their count: 0 if there is none such.
int hc_hdf_get(hid_t object, const char *name, hid_t type, void *values, int capacity);

// Text for the caller to free; empty if there is none.
char *hc_hdf_get_text(hid_t object, const char *name);
bool hc_hdf_has_text(hid_t object, const char *name, const char *text);

// A slab moves each rank's box of a dataset to or from memory, a few levels at a time.
//
//     for (hc_slab slab = hc_slab_begin(comm, box, levels); hc_slab_next(&slab);)
//         ...fill slab.values and write it, or read it and use them
//
// Every rank goes round equally often. The loop must run to its end, which
// frees the buffer. A slab of one level needs no loop; the caller then frees its values.
typedef struct {
    hc_box box;       // global cells; may be empty
    int first, count; // the levels that it holds now
    void *values;     // [count][ny][nx], with room for doubles
    int levels, done, capacity, bands;
} hc_slab;

// For a dataset without a record axis.
enum { HC_NO_RECORD = -1 };

hc_slab hc_slab_begin(MPI_Comm comm, hc_box box, int levels);
bool hc_slab_next(hc_slab *slab);

// The dataset's axes are: the record if there is one, the level if there is one, y and x. `type` is
// that of the values in memory. A read may fail on some ranks alone.
bool hc_slab_read(hc_slab *slab, hid_t dataset, int64_t record, hid_t type);
void hc_slab_write(const hc_slab *slab, const hc_hdf *file, hid_t dataset, int64_t record,
                   hid_t type);

// The count of wet levels in each own column of a field, for the caller to free. Not collective.
hc_real *hc_read_wet_levels(const hc_model *model, hc_field_id id);

// Writes the sum of the wet levels under the own cells, or else `land`, and returns that slab of
// doubles. The caller frees its values.
hc_slab hc_write_depth(const hc_hdf *file, hid_t dataset, const hc_model *model, double land);

// Steps of a checksum. None is collective; the ranks add up what hc_checksum_slab gives them.
// `size` is that of a value.
uint64_t hc_checksum_mix(uint64_t x);
uint64_t hc_checksum_text(uint64_t hash, const char *text);
uint64_t hc_checksum_number(uint64_t hash, double number);
uint64_t hc_checksum_slab(const hc_slab *slab, const char *name, int member, size_t size);

// Of a file's size and 256 KiB that are spread evenly over it. Not collective.
uint64_t hc_checksum_samples(const char *path);

// For datasets of one axis. Rank 0's values are written, and every rank reads.
bool hc_read_value(const hc_hdf *file, const char *name, hsize_t index, hid_t type, void *value);
void hc_write_values(const hc_hdf *file, hid_t dataset, hsize_t first, hsize_t count, hid_t type,
                     const void *values);

// The header is what a file says of itself: its kind, its format's version, and the model it fits.
enum { HC_FORMAT_VERSION = 1, HC_GRID_TEXT_BYTES = 1024 + 25 * HC_MAX_LISTED_LEVELS };

// A heat flux of zero is left out of checkpoints and lineages. They are then those of a program
// that knows of none, and each can continue the other's run. Collective.
bool hc_is_left_out(const hc_model *model, hc_field_id id);

// All that fixes the meaning of the arrays, as lines of "name = value". A new line goes at the
// end, and is left out where it has its default. Then older files still match, as do their
// checksums.
void hc_header_grid(const hc_model_settings *settings, char text[HC_GRID_TEXT_BYTES]);

// `kind` is "output" or "checkpoint".
void hc_header_write(const hc_hdf *file, const char *kind, const hc_model_settings *settings,
                     const hc_identity *run);

// Opens a file for reading, but refuses one of another kind, a newer format or another grid.
bool hc_header_open(hc_hdf *file, const char *kind, const hc_model_settings *settings,
                    hc_error *error);

// What land holds in output that follows the CF conventions. It is netCDF's default fill value.
#define HC_CF_LAND ((hc_real)9.969209968386869e36)

// Writes the coordinates and the depth, and creates `time`, `step` and the fields, with no records.
void hc_variables_define(const hc_hdf *file, const hc_model *model, bool cf);

// Gives the last step up to which two runs have the same state, or -1. Returns false if their
// lineages cannot tell, because one is empty or does not reach as far back. Not collective.
bool hc_lineages_share(const char *a, const char *b, int64_t *last_step);
bool hc_lineage_changes_rules(const char *lineage);

// Which records of earlier runs a restart carries over into its output, and from which file.
typedef struct {
    char draft[HC_PATH_BYTES]; // the draft that holds the records, or empty for the file itself
    int64_t records;           // to carry over, from the first on
    bool set_aside;            // the file has records that are not among them, and so must be kept
    int64_t covered_at; // once the new records reach this step, they include all of the draft's
} hc_history;

// A name beside `path`, such as out.h5.partial-1 for the word "partial". Not collective.
enum { HC_MOST_COPIES = 999 };
void hc_numbered_name(const char *path, const char *word, int number, char name[HC_PATH_BYTES]);

// The run that restarts. The members are as for hc_output_open.
typedef struct {
    const hc_model *model;
    const hc_identity *identity;
    const hc_origin *origin;
} hc_restart;

// Not collective.
bool hc_history_find(hc_history *history, const char *path, const hc_restart *run, hc_error *error);

// Reads the step and the time of an output file's record. False if it has no such record.
bool hc_record_read(const hc_hdf *file, int64_t record, hc_clock *clock);

// Sets `inputs->checkpoint`, which must be closed even if this fails. A checkpoint is refused if it
// is damaged, too new, or of another grid, precision or count of tracers.
bool hc_checkpoint_open(hc_inputs *inputs, hc_error *error);

// Fills a slab of one level with the sea floor, as doubles. It may fail on some ranks alone.
bool hc_checkpoint_depth(const hc_inputs *inputs, hc_slab *floor, hc_error *error);

// Uploads the forcing and the state to a model built on that floor, sets its clock, and checks the
// checksum. hc_model_resume is still due.
bool hc_checkpoint_load(const hc_inputs *inputs, hc_model *model, hc_error *error);

void hc_checkpoint_close(hc_checkpoint *checkpoint); // harmless on NULL
