// Storage for fields, and copies between them and plain host arrays.
#include "grid/field.h"

#include <string.h>

static ptrdiff_t whole_lines(ptrdiff_t elements) {
    return (elements + HC_LINE - 1) / HC_LINE * HC_LINE;
}

// The eastern halo of a row and the western halo of the next share the padding between them.
// Strides of an odd number of cache lines spread a stencil's rows and levels over the cache's sets.
hc_layout hc_layout_of(int nx, int ny, int halo) {
    const ptrdiff_t pitch = whole_lines(nx + 2 * (ptrdiff_t)halo) | HC_LINE;
    const ptrdiff_t origin = halo * pitch + whole_lines(halo);
    return (hc_layout){nx, ny, halo, pitch, (origin + (ny + halo) * pitch) | HC_LINE, origin};
}

size_t hc_type_size(hc_type type) {
    return type == HC_INT32 || type == HC_FLOAT32 ? 4 : 8;
}

size_t hc_field_bytes(const hc_field *field) {
    return hc_type_size(field->type) * field->layout.plane * field->levels * field->members;
}

static char *storage(const hc_field *field, int level) {
    const ptrdiff_t offset = level * field->layout.plane - field->layout.origin;
    return (char *)field->data + offset * (ptrdiff_t)hc_type_size(field->type);
}

static bool on_host(const hc_device *device, const hc_field *field) {
    return device->settings.backend == HC_BACKEND_CPU || field->space == HC_SPACE_HOST ||
           field->space == HC_SPACE_PINNED;
}

// A page lands on the memory nearest to the thread that first writes it, so each thread clears the
// band of rows that it will later compute.
static void zero_by_bands(const hc_field *field, int bands) {
    const size_t level_bytes = hc_type_size(field->type) * field->layout.plane;
#pragma omp parallel for schedule(static) num_threads(bands) if (bands > 1)
    for (int band = 0; band < bands; band++) {
        const size_t start = level_bytes * band / bands, end = level_bytes * (band + 1) / bands;
        for (int level = 0; level < field->levels * field->members; level++)
            memset(storage(field, level) + start, 0, end - start);
    }
}

void hc_field_zero(hc_device *device, const hc_field *field) {
    if (on_host(device, field))
        zero_by_bands(field, device->settings.threads);
    else
        hc_device_zero(device, HC_STREAM_COMPUTE, storage(field, 0), hc_field_bytes(field));
}

void hc_field_allocate(hc_device *device, hc_field *field) {
    char *block = hc_arena_take(hc_device_arena(device, field->space), hc_field_bytes(field));
    field->data = block + field->layout.origin * hc_type_size(field->type);
    hc_field_zero(device, field);
}

hc_field hc_field_create(hc_device *device, const char *name, hc_layout layout, int levels,
                         int members) {
    hc_field field = {name, {NULL}, layout, levels, members, HC_TYPE_REAL, HC_SPACE_DEVICE};
    hc_field_allocate(device, &field);
    return field;
}

void hc_field_destroy(hc_device *device, hc_field *field) {
    if (field->data)
        hc_arena_give_back(hc_device_arena(device, field->space), storage(field, 0));
    field->data = NULL;
}

void hc_field_copy(hc_device *device, const hc_field *to, const hc_field *from) {
    hc_device_copy(device, HC_STREAM_COMPUTE, storage(to, 0), storage(from, 0),
                   hc_field_bytes(from));
}

hc_field hc_field_member(const hc_field *bundle, int member, const char *name) {
    hc_field field = *bundle;
    field.name = name;
    field.members = 1;
    field.data = (char *)bundle->data + member * hc_field_bytes(&field);
    return field;
}

void hc_field_swap(hc_field *a, hc_field *b) {
    void *data = a->data;
    a->data = b->data;
    b->data = data;
}

// Copies one level between its padded storage and a plain array.
static void copy_rows(const hc_field *field, int rim, char *padded, char *plain, bool upload) {
    const hc_layout *layout = &field->layout;
    const size_t size = hc_type_size(field->type), row_bytes = size * (layout->nx + 2 * rim);
    for (int j = -rim; j < layout->ny + rim; j++, plain += row_bytes) {
        char *row = padded + (layout->origin + j * layout->pitch - rim) * size;
        memcpy(upload ? row : plain, upload ? plain : row, row_bytes);
    }
}

static void copy_and_wait(hc_device *device, void *to, const void *from, size_t bytes) {
    hc_device_copy(device, HC_STREAM_COMPUTE, to, from, bytes);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
}

// Device memory goes a level at a time through a pinned buffer, so the host needs no second copy.
static void transfer(hc_device *device, const hc_field *field, int first, int count, int rim,
                     char *host, bool upload) {
    const size_t size = hc_type_size(field->type), padded_bytes = size * field->layout.plane;
    const size_t plain_bytes = size * (field->layout.nx + 2 * rim) * (field->layout.ny + 2 * rim);
    hc_arena *pinned = hc_device_arena(device, HC_SPACE_PINNED);
    char *buffer = on_host(device, field) ? NULL : hc_arena_take(pinned, padded_bytes);
    hc_stream_wait(device, HC_STREAM_HALO);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    for (int k = first; k < first + count; k++, host += plain_bytes) {
        if (buffer) // for an upload too, which must keep the halo
            copy_and_wait(device, buffer, storage(field, k), padded_bytes);
        copy_rows(field, rim, buffer ? buffer : storage(field, k), host, upload);
        if (buffer && upload)
            copy_and_wait(device, storage(field, k), buffer, padded_bytes);
    }
    if (buffer)
        hc_arena_give_back(pinned, buffer);
}

void hc_field_download(hc_device *device, const hc_field *field, int first, int count, int rim,
                       void *host) {
    transfer(device, field, first, count, rim, host, false);
}

void hc_field_upload(hc_device *device, const hc_field *field, int first, int count, int rim,
                     const void *host) {
    transfer(device, field, first, count, rim, (char *)host, true);
}

void *hc_field_read_level(hc_device *device, const hc_field *field, int k) {
    void *host =
        hc_allocate((size_t)field->layout.nx * field->layout.ny, hc_type_size(field->type));
    hc_field_download(device, field, k, 1, 0, host);
    return host;
}
