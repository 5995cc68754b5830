// The datasets of an output file, with their dimensions, units and CF names.
#include "app/files/variables.h"

#include "app/files/slab.h"

#include <hdf5_hl.h>
#include <stdlib.h>

enum { SMALL_CHUNK = 1 << 19, LARGEST_CHUNK = 1 << 25, TIME_CHUNK = 256 }; // values

typedef enum { TIME, Z, Z_W, Y, Y_V, X, X_U, DIMENSIONS } dimension;

typedef struct {
    const char *name, *units, *long_name, *standard_name;
    dimension axes[4];
} description;

// clang-format off
static const description variables[] = {
    {"eta", "m", "surface height", "sea_surface_height_above_geoid", {TIME, Y, X}},
    {"u", "m s-1", "eastward velocity", "sea_water_x_velocity", {TIME, Z, Y, X_U}},
    {"v", "m s-1", "northward velocity", "sea_water_y_velocity", {TIME, Z, Y_V, X}},
    {"w", "m s-1", "upward velocity", "upward_sea_water_velocity", {TIME, Z_W, Y, X}},
    {"temperature", "degC", "temperature", "sea_water_conservative_temperature", {TIME, Z, Y, X}},
    {"salinity", "g kg-1", "salinity", "sea_water_absolute_salinity", {TIME, Z, Y, X}},
    {"passive", "1", "passive tracer", NULL, {TIME, Z, Y, X}},
};
static const description sea_floor =
    {"depth", "m", "sum of the wet levels", "sea_floor_depth_below_geoid", {Y, X}};
static const description steps = {"step", "1", "step number", NULL, {TIME}};

static const description coordinates[DIMENSIONS] = {
    {"time", "s", "time since step 0", "time"},
    {"z", "m", "height of cell centres at rest", "height"},
    {"z_w", "m", "height of top faces at rest", "height"},
    {"y", "m", "y of cell centres", "projection_y_coordinate"},
    {"y_v", "m", "y of south faces", "projection_y_coordinate"},
    {"x", "m", "x of cell centres", "projection_x_coordinate"},
    {"x_u", "m", "x of west faces", "projection_x_coordinate"},
};
static const description on_sphere[DIMENSIONS] = {
    [Y] = {"y", "degrees_north", "latitude of cell centres", "latitude"},
    {"y_v", "degrees_north", "latitude of south faces", "latitude"},
    {"x", "degrees_east", "longitude of cell centres", "longitude"},
    {"x_u", "degrees_east", "longitude of west faces", "longitude"},
};
// clang-format on

enum { PASSIVE = HC_OUTPUT_TRACERS + HC_FIRST_PASSIVE };

int hc_variable_count(const hc_model_settings *settings) {
    return PASSIVE + settings->physics.passive;
}

void hc_variable_name(int variable, char name[HC_NAME_BYTES]) {
    if (variable < PASSIVE)
        snprintf(name, HC_NAME_BYTES, "%s", variables[variable].name);
    else
        snprintf(name, HC_NAME_BYTES, "%s_%d", variables[PASSIVE].name, variable - PASSIVE + 1);
}

int hc_variable_size(int variable, const hc_shape *shape, hsize_t records, hsize_t size[4]) {
    int axes = 0;
    size[axes++] = records;
    if (variable != HC_OUTPUT_ETA)
        size[axes++] = shape->nz;
    size[axes++] = shape->ny;
    size[axes++] = shape->nx;
    return axes;
}

static void describe(const hc_hdf *file, hid_t dataset, const description *what) {
    hc_hdf_put_text(file, dataset, "units", what->units);
    hc_hdf_put_text(file, dataset, "long_name", what->long_name);
    if (what->standard_name)
        hc_hdf_put_text(file, dataset, "standard_name", what->standard_name);
}

static double position(const hc_shape *shape, dimension axis, int n) {
    if (axis <= Z_W)
        return 0 - (axis == Z ? hc_shape_centre(shape, n) : hc_shape_top(shape, n));
    if (axis <= Y_V)
        return hc_shape_y(shape, axis == Y ? n + 0.5 : n);
    return hc_shape_x(shape, axis == X ? n + 0.5 : n);
}

// netCDF takes each of HDF5's dimension scales for a dimension and its coordinate.
static hid_t define_coordinate(const hc_hdf *file, const hc_shape *shape, dimension axis) {
    static const char *const letters[DIMENSIONS] = {"T", "Z", "Z", "Y", "Y", "X", "X"};
    const int sizes[] = {0, shape->nz, shape->nz, shape->ny, shape->ny, shape->nx, shape->nx};
    const bool angle = shape->geometry == HC_SPHERE && axis >= Y;
    const description *what = angle ? &on_sphere[axis] : &coordinates[axis];
    const hsize_t size = sizes[axis], chunk = TIME_CHUNK;
    const hid_t scale = hc_hdf_create_dataset(file, what->name, H5T_NATIVE_DOUBLE, 1, &size,
                                              axis == TIME ? &chunk : NULL);
    hc_hdf_must(file, H5DSset_scale(scale, what->name));
    describe(file, scale, what);
    hc_hdf_put_text(file, scale, "axis", letters[axis]);
    if (axis == Z || axis == Z_W)
        hc_hdf_put_text(file, scale, "positive", "up");
    if (axis != TIME) {
        double *values = hc_allocate(size, sizeof *values);
        for (int n = 0; n < sizes[axis]; n++)
            values[n] = position(shape, axis, n);
        hc_write_values(file, scale, 0, size, H5T_NATIVE_DOUBLE, values);
        free(values);
    }
    return scale;
}

static void describe_and_close(const hc_hdf *file, hid_t dataset, const description *what, int axes,
                               const hid_t scales[DIMENSIONS]) {
    describe(file, dataset, what);
    for (int n = 0; n < axes; n++)
        hc_hdf_must(file, H5DSattach_scale(dataset, scales[what->axes[n]], n));
    hc_hdf_must(file, H5Dclose(dataset));
}

// A chunk is a small field, a level, or a band of a huge level; never a rank's box, or the file
// would depend on the partition.
static void define_field(const hc_hdf *file, const hc_shape *shape, int variable,
                         const hid_t scales[DIMENSIONS]) {
    hsize_t size[4], chunk[4];
    const int axes = hc_variable_size(variable, shape, 0, size);
    hc_variable_size(variable, shape, 1, chunk);
    const int64_t level = (int64_t)shape->nx * shape->ny;
    if (axes == 4 && level * shape->nz > SMALL_CHUNK)
        chunk[1] = 1;
    chunk[axes - 2] = hc_pieces(shape->ny, (int)(level / LARGEST_CHUNK) + 1);
    char name[HC_NAME_BYTES];
    hc_variable_name(variable, name);
    const hid_t dataset = hc_hdf_create_dataset(file, name, HC_H5_REAL, axes, size, chunk);
    describe_and_close(file, dataset, &variables[hc_imin(variable, PASSIVE)], axes, scales);
}

void hc_variables_define(const hc_hdf *file, const hc_model *model) {
    const hc_shape *shape = &model->grid.shape;
    hid_t scales[DIMENSIONS];
    for (dimension axis = TIME; axis < DIMENSIONS; axis++)
        scales[axis] = define_coordinate(file, shape, axis);

    const hsize_t none = 0, chunk = TIME_CHUNK, plane[] = {shape->ny, shape->nx};
    const hid_t step = hc_hdf_create_dataset(file, steps.name, H5T_NATIVE_INT64, 1, &none, &chunk);
    describe_and_close(file, step, &steps, 1, scales);

    const hid_t depth = hc_hdf_create_dataset(file, sea_floor.name, HC_H5_REAL, 2, plane, NULL);
    const hc_slab slab = hc_slab_of_depth(model);
    hc_slab_write(&slab, file, depth, HC_NO_RECORD, H5T_NATIVE_DOUBLE);
    free(slab.values);
    describe_and_close(file, depth, &sea_floor, 2, scales);

    for (int variable = 0; variable < hc_variable_count(&model->settings); variable++)
        define_field(file, shape, variable, scales);
    for (dimension axis = TIME; axis < DIMENSIONS; axis++)
        hc_hdf_must(file, H5Dclose(scales[axis]));
}
