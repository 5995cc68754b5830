// Moving each rank's box of a dataset to or from memory, a few levels at a time.
//
//     for (hc_slab slab = hc_slab_begin(comm, box, levels); hc_slab_next(&slab);)
//         ...fill slab.values and write it, or read it and use them
//
// Calls are collective, and every rank goes round as often. The loop must run to its end, which
// frees the buffer. A slab of one level needs no loop; the caller then frees its values.
#pragma once

#include "app/files/hdf.h"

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

// A slab of doubles that holds the sum of the wet levels under the own cells. The caller frees its
// values.
hc_slab hc_slab_of_depth(const hc_model *model);

// Writes rank 0's values into a dataset of one axis.
void hc_write_values(const hc_hdf *file, hid_t dataset, hsize_t first, hsize_t count, hid_t type,
                     const void *values);
