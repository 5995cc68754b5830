// An HDF5 file that the ranks share, and its attributes. Calls are collective.
//
// HDF5 does not recover from a failed parallel write: closing the file may then crash or hang. So
// space is reserved before each write, and a write that fails all the same ends the job.
#pragma once

#include "app/files/replace.h"
#include "physics/model.h"

#include <hdf5.h>

#define HC_H5_REAL (sizeof(hc_real) == 8 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT)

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

// For writing, with `bytes` reserved. A failure leaves no file.
bool hc_hdf_create(hc_hdf *file, int64_t bytes, hc_error *error);
bool hc_hdf_reserve(const hc_hdf *file, int64_t bytes, hc_error *error);

// Harmless on a file that is not open.
void hc_hdf_close(hc_hdf *file);

// Gives a closed file the place of `path`.
bool hc_hdf_publish(const hc_hdf *file, const char *path, hc_error *error);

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
