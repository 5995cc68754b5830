// Fields: arrays [member][k][j][i] over a subdomain and its halo, with aligned, padded rows.
#pragma once

#include "memory/device.h"
#include "memory/real.h"

#include <stddef.h>

typedef enum { HC_INT32, HC_INT64, HC_FLOAT32, HC_FLOAT64 } hc_type;

#define HC_TYPE_REAL (sizeof(hc_real) == 8 ? HC_FLOAT64 : HC_FLOAT32)

// Cell (i, j) of a level is element j * pitch + i, for i in [-halo, nx + halo) and likewise j.
// All in elements, so fields of any type can share a layout.
typedef struct {
    int nx, ny, halo;
    ptrdiff_t pitch;  // from row to row
    ptrdiff_t plane;  // from level to level
    ptrdiff_t origin; // from the start of a level's storage to its cell (0, 0)
} hc_layout;

typedef struct {
    const char *name;
    union { // cell (0, 0) of the first level
        void *data;
        hc_real *at;
    };
    hc_layout layout;
    int levels;  // 1 for a 2-D field
    int members; // more than 1 for a bundle; member n starts at level n * levels
    hc_type type;
    hc_space space;
} hc_field;

hc_layout hc_layout_of(int nx, int ny, int halo);
size_t hc_type_size(hc_type type);
size_t hc_field_bytes(const hc_field *field); // of its storage, halos and padding included

// Gives storage to a field whose other members are set, and zeroes it, halos too.
void hc_field_allocate(hc_device *device, hc_field *field);

// A zeroed field of reals in the space where kernels run.
hc_field hc_field_create(hc_device *device, const char *name, hc_layout layout, int levels,
                         int members);

// Harmless on a field without storage.
void hc_field_destroy(hc_device *device, hc_field *field);
void hc_field_zero(hc_device *device, const hc_field *field);

// Queues a copy between two fields of one shape, halos too, on the compute stream.
void hc_field_copy(hc_device *device, const hc_field *to, const hc_field *from);

// One member of a bundle, sharing its storage.
hc_field hc_field_member(const hc_field *bundle, int member, const char *name);

// Exchanges the storage of two fields of one shape. Their names stay.
void hc_field_swap(hc_field *a, hc_field *b);

// Copy `count` levels, from level `first` on, to or from a host array without padding, of
// [count][ny + 2 rim][nx + 2 rim]. Both wait for all work queued on the device, and for the copy.
void hc_field_download(hc_device *device, const hc_field *field, int first, int count, int rim,
                       void *host);
void hc_field_upload(hc_device *device, const hc_field *field, int first, int count, int rim,
                     const void *host);

// Downloads the own cells of level k into a new array [ny][nx], for the caller to free.
void *hc_field_read_level(hc_device *device, const hc_field *field, int k);
