// The datasets of an output file, with their dimensions, units and CF names.
#include "app/files/internal.h"

#include <hdf5_hl.h>
#include <stdlib.h>

enum { SMALL_CHUNK = 1 << 19, LARGEST_CHUNK = 1 << 25, TIME_CHUNK = 256 }; // values

typedef enum { TIME, Z, Z_W, Y, Y_V, X, X_U, DIMENSIONS } dimension;

typedef struct {
    const char *name, *units, *long_name, *standard_name;
    int axes;
    dimension axis[4];
} description;

// clang-format off
static const description steps = {"step", "1", "step number", NULL, 1, {TIME}};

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

static description description_of(const hc_field_row *row, const char *name, bool timed) {
    description what = {name, row->units, row->long_name, row->standard_name, .axes = 0};
    if (timed)
        what.axis[what.axes++] = TIME;
    if (row->has_levels)
        what.axis[what.axes++] = row->location == HC_TOP_FACE ? Z_W : Z;
    what.axis[what.axes++] = row->location == HC_SOUTH_FACE ? Y_V : Y;
    what.axis[what.axes++] = row->location == HC_WEST_FACE ? X_U : X;
    return what;
}

static int length_of(const hc_shape *shape, dimension axis) {
    return (int[]){0, shape->nz, shape->nz, shape->ny, shape->ny, shape->nx, shape->nx}[axis];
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
    const bool angle = shape->geometry == HC_SPHERE && axis >= Y;
    const description *what = angle ? &on_sphere[axis] : &coordinates[axis];
    const hsize_t size = length_of(shape, axis), chunk = TIME_CHUNK;
    const hid_t scale = hc_hdf_create_dataset(file, what->name, H5T_NATIVE_DOUBLE, 1, &size,
                                              axis == TIME ? &chunk : NULL);
    hc_hdf_must(file, H5DSset_scale(scale, what->name));
    describe(file, scale, what);
    hc_hdf_put_text(file, scale, "axis", letters[axis]);
    if (axis == Z || axis == Z_W)
        hc_hdf_put_text(file, scale, "positive", "up");
    if (axis != TIME) {
        double *values = hc_allocate(size, sizeof *values);
        for (int n = 0; n < length_of(shape, axis); n++)
            values[n] = position(shape, axis, n);
        hc_write_values(file, scale, 0, size, H5T_NATIVE_DOUBLE, values);
        free(values);
    }
    return scale;
}

// A dataset with a time axis has chunks. A chunk is a small field, a level, or a band of a huge
// level; never a rank's box, or the file would depend on the partition.
static hid_t define_variable(const hc_hdf *file, const hc_shape *shape, description what,
                             hid_t type, const hid_t scales[DIMENSIONS]) {
    hsize_t size[4], chunk[4];
    for (int n = 0; n < what.axes; n++)
        size[n] = chunk[n] = length_of(shape, what.axis[n]);
    const int64_t level = (int64_t)shape->nx * shape->ny;
    chunk[0] = what.axes == 1 ? TIME_CHUNK : 1;
    if (what.axes == 4 && level * shape->nz > SMALL_CHUNK)
        chunk[1] = 1;
    if (what.axes > 2)
        chunk[what.axes - 2] = hc_pieces(shape->ny, (int)(level / LARGEST_CHUNK) + 1);
    const hid_t dataset = hc_hdf_create_dataset(file, what.name, type, what.axes, size,
                                                what.axis[0] == TIME ? chunk : NULL);
    describe(file, dataset, &what);
    for (int n = 0; n < what.axes; n++)
        hc_hdf_must(file, H5DSattach_scale(dataset, scales[what.axis[n]], n));
    return dataset;
}

void hc_variables_define(const hc_hdf *file, const hc_model *model) {
    const hc_shape *shape = &model->grid.shape;
    hid_t scales[DIMENSIONS];
    for (dimension axis = TIME; axis < DIMENSIONS; axis++)
        scales[axis] = define_coordinate(file, shape, axis);
    hc_hdf_must(file, H5Dclose(define_variable(file, shape, steps, H5T_NATIVE_INT64, scales)));

    const description sea_floor = description_of(&hc_field_table[HC_DEPTH], "depth", false);
    const hid_t depth = define_variable(file, shape, sea_floor, HC_H5_REAL, scales);
    free(hc_write_depth(file, depth, model).values);
    hc_hdf_must(file, H5Dclose(depth));

    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_IN_OUTPUT);) {
        const hc_label name = hc_variable_name(v, '_');
        const description what = description_of(v.row, name.text, true);
        hc_hdf_must(file, H5Dclose(define_variable(file, shape, what, HC_H5_REAL, scales)));
    }
    for (dimension axis = TIME; axis < DIMENSIONS; axis++)
        hc_hdf_must(file, H5Dclose(scales[axis]));
}
