// Moving each rank's box of a dataset to or from memory, a few levels at a time.
#include "app/files/internal.h"

#include <stdlib.h>

enum {
    SLAB_BYTES = 4 << 20, // enough to make a call worth its cost, and small beside the model
    CALL_BYTES = 1 << 30, // MPI-IO counts bytes in an int
};

hc_slab hc_slab_begin(MPI_Comm comm, hc_box box, int levels) {
    const int64_t level_bytes = hc_box_cells(box) * (int64_t)sizeof(double);
    int64_t largest = level_bytes + 1;
    hc_allreduce(comm, &largest, 1, MPI_INT64_T, MPI_MAX);
    hc_slab slab = {.box = box, .levels = levels, .bands = (int)(largest / CALL_BYTES) + 1};
    slab.count = slab.capacity = hc_imin(levels, hc_imax(1, (int)(SLAB_BYTES / largest)));
    slab.values = hc_allocate(slab.capacity, level_bytes + 1);
    return slab;
}

bool hc_slab_next(hc_slab *slab) {
    slab->first = slab->done;
    slab->count = hc_imin(slab->capacity, slab->levels - slab->done);
    slab->done += slab->count;
    if (slab->count == 0) {
        free(slab->values);
        slab->values = NULL;
    }
    return slab->count > 0;
}

// Ranks unpack compressed chunks on their own, so that one rank's failure holds up no other.
static hid_t transfer_mode(hid_t dataset) {
    const hid_t creation = H5Dget_create_plist(dataset), mode = H5Pcreate(H5P_DATASET_XFER);
    if (hc_mpi_has_started() && H5Pget_nfilters(creation) == 0 &&
        H5Pget_layout(creation) != H5D_COMPACT)
        H5Pset_dxpl_mpio(mode, H5FD_MPIO_COLLECTIVE);
    H5Pclose(creation);
    return mode;
}

// One HDF5 call, between a block of the dataset and plain memory. A rank with an empty block takes
// part all the same. A memory space of the block's own shape spares HDF5 a walk over each element.
static herr_t move_block(hid_t dataset, const hsize_t *start, const hsize_t *count, hid_t type,
                         void *values, bool write) {
    hc_hdf_enter();
    const hid_t in_file = H5Dget_space(dataset), mode = transfer_mode(dataset);
    const hid_t in_memory = H5Screate_simple(H5Sget_simple_extent_ndims(in_file), count, NULL);
    herr_t status = H5Sget_simple_extent_npoints(in_memory) > 0
                        ? H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL)
                        : H5Sselect_none(in_file) | H5Sselect_none(in_memory);
    if (status >= 0)
        status = write ? H5Dwrite(dataset, type, in_memory, in_file, mode, values)
                       : H5Dread(dataset, type, in_memory, in_file, mode, values);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Pclose(mode);
    hc_hdf_leave();
    return status;
}

// Only a slab of one level is ever large enough to have more than one band of rows.
static herr_t move(const hc_slab *slab, hid_t dataset, int64_t record, hid_t type, bool write) {
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
    const int axes = hc_hdf_extent(dataset, count), level = record != HC_NO_RECORD, y = axes - 2;
    if (y < level)
        return -1;
    if (record != HC_NO_RECORD)
        start[0] = record, count[0] = 1;
    if (level < y)
        start[level] = slab->first, count[level] = slab->count;
    start[y + 1] = slab->box.x, count[y + 1] = slab->box.nx;

    herr_t status = 0;
    for (int64_t band = 0; band < slab->bands; band++) {
        const int64_t row = slab->box.ny * band / slab->bands;
        start[y] = slab->box.y + row, count[y] = slab->box.ny * (band + 1) / slab->bands - row;
        char *values = (char *)slab->values + row * slab->box.nx * H5Tget_size(type);
        status |= move_block(dataset, start, count, type, values, write);
        if (status < 0 && write)
            break;
    }
    return status;
}

bool hc_slab_read(hc_slab *slab, hid_t dataset, int64_t record, hid_t type) {
    return move(slab, dataset, record, type, false) >= 0;
}

void hc_slab_write(const hc_slab *slab, const hc_hdf *file, hid_t dataset, int64_t record,
                   hid_t type) {
    hc_hdf_must(file, move(slab, dataset, record, type, true));
}

hc_real *hc_read_wet_levels(const hc_model *model, hc_field_id id) {
    hc_field levels = hc_field_member(&model->grid.floor, 0, "wet levels");
    levels.at = (hc_real *)hc_model_wet_levels(model, id);
    return hc_field_read_level(model->device, &levels, 0);
}

hc_slab hc_write_depth(const hc_hdf *file, hid_t dataset, const hc_model *model, double land) {
    const hc_grid *grid = &model->grid;
    hc_slab slab = hc_slab_begin(model->domain->comm, grid->place, 1);
    double *depth = slab.values;
    for (int64_t n = 0; n < hc_box_cells(grid->place); n++)
        depth[n] = grid->wet_levels[n] ? hc_shape_top(&grid->shape, grid->wet_levels[n]) : land;
    hc_slab_write(&slab, file, dataset, HC_NO_RECORD, H5T_NATIVE_DOUBLE);
    return slab;
}

bool hc_read_value(const hc_hdf *file, const char *name, hsize_t index, hid_t type, void *value) {
    hsize_t size[H5S_MAX_RANK], one = 1;
    const hid_t dataset = H5Dopen2(file->id, name, H5P_DEFAULT);
    const bool ok = hc_hdf_extent(dataset, size) == 1 && index < size[0] &&
                    move_block(dataset, &index, &one, type, value, false) >= 0;
    H5Dclose(dataset);
    return ok;
}

void hc_write_values(const hc_hdf *file, hid_t dataset, hsize_t first, hsize_t count, hid_t type,
                     const void *values) {
    const hsize_t own = file->rank == 0 ? count : 0;
    hc_hdf_must(file, move_block(dataset, &first, &own, type, (void *)values, true));
}
