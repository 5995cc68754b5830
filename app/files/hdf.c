// An HDF5 file that the ranks share, and its attributes.
#include "app/files/internal.h"
#include "comm/runtime.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EMPTY_FILE_BYTES = 4096 };

void hc_hdf_enter(void) {
    hc_peer_wait_begin(&(hc_peer_wait){"a collective HDF5 call"});
}

void hc_hdf_leave(void) {
    hc_blocking_end();
}

hc_hdf hc_hdf_named(const char *key, const char *path, MPI_Comm comm) {
    hc_hdf file = {.id = H5I_INVALID_HID, .comm = comm, .rank = hc_rank_in(comm), .key = key};
    snprintf(file.path, sizeof file.path, "%s", path);
    return file;
}

hid_t hc_hdf_must(const hc_hdf *file, hid_t result) {
    if (result < 0)
        hc_fatal(HC_EXIT_SYSTEM,
                 "%s: writing %s failed: %s. Any earlier file is as it was. Check the disk's free "
                 "space and your quota.",
                 file->key, file->path, errno ? strerror(errno) : "HDF5 gives no cause");
    errno = 0;
    return result;
}

bool hc_hdf_refuse(const hc_hdf *file, hc_error *error, const char *format, ...) {
    char cause[sizeof error->text];
    HC_FORMAT(cause, format);
    return hc_fail(error, HC_EXIT_INPUT, "%s: %s %s", file->key, file->path, cause);
}

// MPICH and its derivatives take what precedes a colon for the name of a file system. Open MPI does
// not. The prefix turns off the drivers for Lustre and GPFS, so only such a path gets it.
static const char *prefix_for(const char *path) {
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    return strchr(path, ':') && !strstr(library, "Open MPI") ? "ufs:" : "";
}

// The format of HDF5 1.8 has checksums on its metadata, every netCDF-4 reads it, and it has no
// "open for writing" flag, which would lock readers out of what a killed run leaves.
static void attach(hc_hdf *file, bool create) {
    const bool shared = hc_mpi_has_started(); // `plan` reads without MPI
    char name[HC_PATH_BYTES + 4];
    snprintf(name, sizeof name, "%s%s", shared ? prefix_for(file->path) : "", file->path);
    hc_hdf_enter();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_FILE_CREATE);
    if (shared) {
        H5Pset_fapl_mpio(access, file->comm, MPI_INFO_NULL);
        H5Pset_all_coll_metadata_ops(access, true);
    }
    if (create) {
        H5Pset_coll_metadata_write(access, true);
        H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
        H5Pset_obj_track_times(creation, false);
        H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
        file->id = H5Fcreate(name, H5F_ACC_EXCL, creation, access);
    } else {
        file->id = H5Fopen(name, H5F_ACC_RDONLY, access);
    }
    H5Pclose(creation);
    H5Pclose(access);
    hc_hdf_leave();
}

static bool can_be_hdf5(const hc_hdf *file, hc_error *error) {
    if (hc_is_stream(file->path))
        return hc_hdf_refuse(file, error, "is a pipe or a device. Name a plain file.");
    char magic[4] = {0};
    FILE *stream = fopen(file->path, "rb");
    const bool failed = !stream || (fread(magic, 1, 3, stream) < 3 && ferror(stream));
    const int cause = errno;
    if (stream)
        fclose(stream);
    if (failed)
        return hc_hdf_refuse(file, error, "cannot be read: %s. Check the path.", strerror(cause));
    if (strcmp(magic, "CDF") == 0)
        return hc_hdf_refuse(file, error,
                             "is classic netCDF, not HDF5. Convert it with `nccopy -k netCDF-4 OLD "
                             "NEW`, or save it from xarray with format=\"NETCDF4\".");
    return true;
}

// MPI-IO trusts that a path is the same file on every rank. With stale copies on the nodes' own
// disks, each rank would read its part of another ocean.
static bool is_same_everywhere(const hc_hdf *file, hc_error *error) {
    if (hc_size_of(file->comm) == 1)
        return true;
    hc_hdf_enter();
    const uint64_t own = hc_checksum_samples(file->path);
    hc_hdf_leave();
    uint64_t first = own;
    hc_broadcast(file->comm, &first, sizeof first, 0);
    const bool same =
        own == first || hc_hdf_refuse(file, error,
                                      "is missing or is another file on rank %d (%s). Put it on a "
                                      "disk that all ranks share.",
                                      file->rank, hc_world_get()->host);
    return hc_agree(file->comm, same, error);
}

bool hc_hdf_open(hc_hdf *file, hc_error *error) {
    if (!hc_agree(file->comm, file->rank > 0 || can_be_hdf5(file, error), error) ||
        !is_same_everywhere(file, error))
        return false;
    attach(file, false);
    const bool opened = file->id >= 0 || hc_hdf_refuse(file, error,
                                                       "is truncated, damaged or not an HDF5 file. "
                                                       "Use another copy.");
    return hc_agree(file->comm, opened, error);
}

// `cause` is rank 0's errno, or 0.
static bool agree_on_room(const hc_hdf *file, int64_t bytes, int cause, hc_error *error) {
    if (cause)
        hc_fail(error, HC_EXIT_SYSTEM,
                "%s: cannot add %.3g MB to %s: %s. Any earlier file is as it was. Make room, or "
                "name another disk.",
                file->key, 1e-6 * (double)bytes, file->path, strerror(cause));
    return hc_agree(file->comm, cause == 0, error);
}

bool hc_hdf_reserve(const hc_hdf *file, int64_t bytes, hc_error *error) {
    return agree_on_room(file, bytes, file->rank == 0 ? hc_reserve(file->path, bytes) : 0, error);
}

// MPI must be the one to create the file, because Lustre takes its hints on striping only then. A
// trial comes first, so that a full disk shows before HDF5 has anything to write.
bool hc_hdf_create(hc_hdf *file, int64_t bytes, hc_error *error) {
    const int cause = file->rank == 0 ? hc_try_creating(file->path, EMPTY_FILE_BYTES) : 0;
    if (!agree_on_room(file, bytes, cause, error))
        return false;
    attach(file, true);
    if (file->id < 0)
        return hc_fail(error, HC_EXIT_SYSTEM,
                       "%s: cannot create %s. Check that every rank's host can write there.",
                       file->key, file->path);
    if (hc_hdf_reserve(file, bytes, error))
        return true;
    hc_hdf_close(file);
    if (file->rank == 0)
        unlink(file->path);
    return false;
}

void hc_hdf_close(hc_hdf *file) {
    if (file->id < 0)
        return;
    hc_hdf_enter();
    hc_hdf_must(file, H5Fclose(file->id));
    hc_hdf_leave();
    file->id = H5I_INVALID_HID;
}

bool hc_hdf_publish(hc_hdf *file, const char *path, hc_error *error) {
    hc_hdf_close(file);
    hc_barrier(file->comm); // every rank's part has reached the disk
    return hc_agree(file->comm, file->rank > 0 || hc_replace(file->path, path, error), error);
}

hid_t hc_hdf_create_dataset(const hc_hdf *file, const char *name, hid_t type, int axes,
                            const hsize_t *size, const hsize_t *chunk) {
    hsize_t limit[H5S_MAX_RANK];
    memcpy(limit, size, axes * sizeof *size);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    if (chunk) {
        limit[0] = H5S_UNLIMITED;
        H5Pset_chunk(creation, axes, chunk);
    }
    const hid_t space = H5Screate_simple(axes, size, limit);
    const hid_t dataset = hc_hdf_must(
        file, H5Dcreate2(file->id, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Sclose(space);
    H5Pclose(creation);
    return dataset;
}

hid_t hc_hdf_open_dataset(const hc_hdf *file, const char *name, int axes, const hsize_t *size) {
    hsize_t found[H5S_MAX_RANK];
    const hid_t dataset = H5Dopen2(file->id, name, H5P_DEFAULT);
    if (hc_hdf_extent(dataset, found) == axes && memcmp(found, size, axes * sizeof *size) == 0)
        return dataset;
    H5Dclose(dataset);
    return H5I_INVALID_HID;
}

bool hc_hdf_should_have(const hc_hdf *file, const hc_field_row *row, const char *name) {
    return row->roles & HC_IN_FORMAT_1 || H5Lexists(file->id, name, H5P_DEFAULT) != 0;
}

int hc_hdf_extent(hid_t dataset, hsize_t size[H5S_MAX_RANK]) {
    const hid_t space = H5Dget_space(dataset);
    const int axes = H5Sget_simple_extent_dims(space, size, NULL);
    H5Sclose(space);
    return axes;
}

void hc_hdf_put(const hc_hdf *file, hid_t object, const char *name, hid_t type, const void *value) {
    const hid_t space = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    hc_hdf_must(file, H5Awrite(attribute, type, value));
    H5Aclose(attribute);
    H5Sclose(space);
}

void hc_hdf_put_text(const hc_hdf *file, hid_t object, const char *name, const char *text) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    hc_hdf_put(file, object, name, type, text);
    H5Tclose(type);
}

static hssize_t values_in(hid_t attribute) {
    const hid_t space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    H5Sclose(space);
    return count;
}

// HDF5 refuses an invalid handle harmlessly, so a missing attribute needs no path of its own.
int hc_hdf_get(hid_t object, const char *name, hid_t type, void *values, int capacity) {
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hssize_t count = values_in(attribute);
    const bool read = count > 0 && count <= capacity && H5Aread(attribute, type, values) >= 0;
    H5Aclose(attribute);
    return read ? (int)count : 0;
}

char *hc_hdf_get_text(hid_t object, const char *name) {
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    const bool is_text = H5Tget_class(type) == H5T_STRING && values_in(attribute) == 1;
    const bool variable = is_text && H5Tis_variable_str(type) > 0;
    char *held = NULL;
    if (variable)
        H5Aread(attribute, type, (void *)&held);
    const size_t length = held ? strlen(held) : is_text ? H5Tget_size(type) : 0;
    char *text = hc_allocate(length + 1, 1);
    if (held)
        memcpy(text, held, length + 1);
    else if (is_text && !variable)
        H5Aread(attribute, type, text);
    H5free_memory(held);
    H5Tclose(type);
    H5Aclose(attribute);
    return text;
}

bool hc_hdf_has_text(hid_t object, const char *name, const char *text) {
    char *stored = hc_hdf_get_text(object, name);
    const bool same = strcmp(stored, text) == 0;
    free(stored);
    return same;
}
