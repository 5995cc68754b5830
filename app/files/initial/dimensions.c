// The dimensions of a dataset must be [time,] [z,] y, x. Sizes alone cannot show that, because a
// transposed square has the right shape. So names and coordinates, where given, must agree too.
#include "app/files/initial/internal.h"

#include <ctype.h>
#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>

static const char *const axis_names[HC_AXES] = {"x", "y", "z", "time"};

// What a name hints at, as a set with one bit for each hc_axis. It reads names such as x, xC, nx,
// nav_lat, lev and time_counter. YAXLEVITR hints at both y and z.
static unsigned axes_by_name(const char *name) {
    static const char *const parts[HC_AXES][9] = {
        {"lon", "east", "zonal"},
        {"lat", "north", "merid"},
        {"dep", "lev", "layer", "height"},
        {"time", "year", "month", "tax", "season", "member", "ensemble", "realization"}};
    unsigned axes = hc_is_listed(name, "t") << HC_AXIS_T;
    for (hc_axis axis = 0; axis < HC_AXES; axis++)
        for (const char *const *part = parts[axis]; *part; part++)
            axes |= (strcasestr(name, *part) != NULL) << axis;
    name += tolower((unsigned char)*name) == 'n';
    const int initial = tolower((unsigned char)*name);
    if (initial >= 'x' && initial <= 'z')
        axes |= 1U << (initial - 'x');
    if (initial >= 'i' && initial <= 'k' && !isalpha((unsigned char)name[1]))
        axes |= 1U << (initial - 'i');
    return axes;
}

// What a coordinate's attributes state, or else what this name hints at.
static unsigned axes_of(hid_t coordinate, const char *name) {
    static const char *const letters[HC_AXES] = {"X", "Y", "Z", "T"};
    static const char *const standard_names[HC_AXES] = {
        "longitude grid_longitude projection_x_coordinate",
        "latitude grid_latitude projection_y_coordinate",
        "depth height altitude height_above_sea_floor sea_water_pressure", "time"};
    const hc_attribute letter = hc_attribute_of(coordinate, "axis"),
                       units = hc_units_of(coordinate),
                       standard_name = hc_attribute_of(coordinate, "standard_name");
    for (hc_axis axis = 0; axis < HC_AXES; axis++)
        if (hc_is_listed(letter.text, letters[axis]) ||
            hc_is_listed(standard_name.text, standard_names[axis]))
            return 1U << axis;
    hc_unit unit;
    if (hc_unit_parse(units.text, &unit) && unit.compass)
        return 1U << (unit.compass == 'E' ? HC_AXIS_X : HC_AXIS_Y);
    if (strcasestr(units.text, " since "))
        return 1U << HC_AXIS_T;
    if (hc_is_listed(hc_attribute_of(coordinate, "positive").text, "up down"))
        return 1U << HC_AXIS_Z;
    return axes_by_name(name);
}

typedef struct {
    char name[64]; // or empty
    hid_t scale;   // its coordinate variable, or an invalid handle
} dimension;

static herr_t keep_scale(hid_t dataset, unsigned position, hid_t scale, void *kept) {
    (void)dataset, (void)position;
    H5Iinc_ref(scale);
    *(hid_t *)kept = scale;
    return 1;
}

// HDF5's library of dimension scales trusts its attributes to have one item for each dimension.
static bool has_list(hid_t dataset, const char *name, bool of_texts) {
    hsize_t size[H5S_MAX_RANK];
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const bool has = (of_texts ? H5Tis_variable_str(type) > 0 : H5Tget_class(type) == H5T_VLEN) &&
                     H5Sget_simple_extent_npoints(space) == hc_hdf_extent(dataset, size);
    H5Sclose(space);
    H5Tclose(type);
    H5Aclose(attribute);
    return has;
}

// The caller closes the scale. Its name comes from the catalogue if possible, because HDF5 would
// search the whole file for it.
static dimension open_dimension(const hc_initial *initial, hid_t dataset, int position) {
    dimension found = {.scale = H5I_INVALID_HID};
    if (has_list(dataset, "DIMENSION_LIST", false) && H5DSget_num_scales(dataset, position) > 0)
        H5DSiterate_scales(dataset, position, NULL, keep_scale, &found.scale);
    hobj_ref_t address;
    if (H5Rcreate(&address, found.scale, ".", H5R_OBJECT, H5I_INVALID_HID) < 0) {
        if (has_list(dataset, "DIMENSION_LABELS", true))
            H5DSget_label(dataset, position, found.name, sizeof found.name);
        return found;
    }
    for (int n = 0; n < initial->entry_count && !*found.name; n++)
        if (initial->entries[n].address == address)
            hc_append(found.name, sizeof found.name, "%s", initial->entries[n].name);
    char path[256] = "";
    if (!*found.name && H5Iget_name(found.scale, path, sizeof path) > 0)
        hc_append(found.name, sizeof found.name, "%s", basename(path));
    return found;
}

static const char *order_of(const hc_source *source) {
    return source->variable.row->has_levels ? "z, y, x" : "y, x";
}

static bool check_place(const hc_initial *initial, const hc_source *source, const char *name,
                        unsigned axes, hc_axis axis, hc_error *error) {
    return !axes || axes >> axis & 1 ||
           hc_hdf_refuse(&initial->file, error,
                         "has %s with the dimension %s where %s belongs. Transpose it to (%s).",
                         source->name, name, axis_names[axis], order_of(source));
}

// The dimensions of a source, by the axis that each should be.
typedef struct {
    int count; // of the axes in space
    dimension along[HC_AXES];
    hsize_t size[HC_AXES];
    bool placed[HC_AXES]; // a coordinate has given its positions
} dimensions;

// Files also list masks and thicknesses as coordinates, so a mere hint in the name is too little.
static bool has_coordinate_name(const hc_entry *entry) {
    return hc_is_listed(entry->name, "x xc lon longitude nav_lon geolon lon_rho "
                                     "y yc lat latitude nav_lat geolat lat_rho "
                                     "z zc depth deptht gdept lev level height");
}

// A map of heights that is named z is a sea floor.
bool hc_gives_positions(hid_t dataset, const hc_entry *entry) {
    const bool named = has_coordinate_name(entry);
    const unsigned axes = axes_of(dataset, named ? entry->name : "");
    return axes == 1U << HC_AXIS_X || axes == 1U << HC_AXIS_Y || (named && entry->axes != 2);
}

// A hint in the name is enough for a list of positions that the source itself names.
static const char *name_to_go_by(const hc_entry *entry, bool listed) {
    static const char *const others[] = {"mask", "thick", "width", "area", "size"};
    bool hint = listed && entry->axes == 1;
    for (size_t n = 0; n < sizeof others / sizeof *others; n++)
        hint &= !strcasestr(entry->name, others[n]);
    return hint || has_coordinate_name(entry) ? entry->name : "";
}

// An auxiliary coordinate is a dataset such as lat(j) or lat(j, i) that is not a dimension's own.
// One that the source does not list counts only along an axis that has no other. Levels that
// nothing ties to w are taken for those of the other fields.
static bool check_auxiliary(hc_initial *initial, const hc_source *source, dimensions *all,
                            const hc_entry *entry, bool listed, hc_error *error) {
    const hid_t dataset = H5Dopen2(initial->file.id, entry->link, H5P_DEFAULT);
    const bool counts = listed || entry->axes == 1 || hc_gives_positions(dataset, entry);
    const unsigned axes = counts ? axes_of(dataset, name_to_go_by(entry, listed)) : 0;
    const dimension first = open_dimension(initial, dataset, 0);
    const char *along = entry->axes == 1 ? first.name : "";
    bool ok = true;
    for (int axis = 0; axis < all->count; axis++) {
        if (axes != 1U << axis || (!listed && all->placed[axis]))
            continue;
        const bool needs_tie = axis == HC_AXIS_Z && source->variable.row->location == HC_TOP_FACE;
        if (*along ? strcmp(along, all->along[axis].name) == 0 : listed || !needs_tie)
            ok = hc_coordinate_check(initial, source, dataset, entry->name, axis,
                                     &all->placed[axis], error);
        for (int other = 0; ok && *along && other < all->count; other++)
            if (strcmp(along, all->along[other].name) == 0 && all->size[other] > 1 &&
                all->size[other] == all->size[axis])
                ok = check_place(initial, source, entry->name, axes, other, error);
    }
    H5Dclose(first.scale);
    H5Dclose(dataset);
    return ok;
}

static bool check_auxiliaries(hc_initial *initial, const hc_source *source, dimensions *all,
                              hc_error *error) {
    char *names = hc_hdf_get_text(source->dataset, "coordinates"), *rest = names;
    bool ok = true;
    for (const char *name; ok && (name = strsep(&rest, " ,"));) {
        const hc_entry *entry = hc_catalogue_find(initial, name);
        if (entry && entry->axes > 0 && !entry->evidence)
            ok = check_auxiliary(initial, source, all, entry, true, error);
    }
    free(names);
    bool placed = true;
    for (int axis = 0; axis < all->count; axis++)
        placed &= all->placed[axis];
    for (int n = 0; ok && !placed && n < initial->entry_count; n++) {
        const hc_entry *entry = &initial->entries[n];
        if (entry->axes > 0 && !entry->evidence &&
            (has_coordinate_name(entry) || !entry->coordinate))
            ok = check_auxiliary(initial, source, all, entry, false, error);
    }
    return ok;
}

static void print_size(char *text, size_t room, int axes, const hsize_t *size) {
    *text = '\0';
    for (int n = 0; n < axes; n++)
        hc_append(text, room, "%s%llu", n ? ", " : "", (unsigned long long)size[n]);
}

// A surface field may keep a vertical axis of one level after its time, as CDO leaves it.
static bool check_shape(const hc_initial *initial, const hc_source *source, int axes,
                        const hsize_t *size, hc_error *error) {
    const hc_shape *shape = &initial->settings->shape;
    const int spatial = source->variable.row->has_levels ? 3 : 2, leading = axes - spatial;
    const hsize_t grid[] = {shape->nz, shape->ny, shape->nx}, *wanted = grid + 3 - spatial;
    const int most_leading = spatial == 2 && axes == 4 && size[1] == 1 ? 2 : 1;
    if (source->variable.row->location == HC_TOP_FACE && leading >= 0 &&
        size[leading] == wanted[0] + 1)
        return hc_hdf_refuse(
            &initial->file, error,
            "has %s on %d levels, but the model needs it on the %d top faces, "
            "from the surface down. Drop the level at the sea floor, where it is 0.",
            source->name, shape->nz + 1, shape->nz);
    if (leading < 0 || leading > most_leading ||
        memcmp(size + leading, wanted, spatial * sizeof *size) != 0) {
        char has[128], needs[128];
        print_size(has, sizeof has, axes, size);
        print_size(needs, sizeof needs, spatial, wanted);
        return hc_hdf_refuse(&initial->file, error,
                             "has %s of shape (%s), but the grid needs (%s) = (%s), with or "
                             "without time before it. Change the file, or grid.nx, ny and nz.",
                             source->name, has, order_of(source), needs);
    }
    return leading == 0 || size[0] > 0 ||
           hc_hdf_refuse(&initial->file, error, "has no records of %s. Name another file.",
                         source->name);
}

// The last record of Halocline's output is where that run ended. In another file it may be one
// month of twelve, or one member of an ensemble.
static bool choose_record(hc_initial *initial, hc_source *source, hsize_t records,
                          hc_error *error) {
    source->record = (int64_t)records - 1;
    if (records == 1)
        return true;
    const dimension leading = open_dimension(initial, source->dataset, 0);
    const unsigned axes = axes_of(leading.scale, leading.name);
    H5Dclose(leading.scale);
    if (!check_place(initial, source, leading.name, axes, HC_AXIS_T, error))
        return false;
    if (!initial->own_output || axes != 1U << HC_AXIS_T)
        hc_initial_warn(initial,
                        "has %llu records of %s along %s%s, and only the last is read. Select one "
                        "record, or take their mean.",
                        (unsigned long long)records,
                        source->variable.row->numbered ? "a passive tracer" : source->name,
                        *leading.name ? "the dimension " : "its first dimension", leading.name);
    return true;
}

bool hc_dimensions_check(hc_initial *initial, hc_source *source, hc_error *error) {
    hsize_t size[H5S_MAX_RANK];
    const int axes = hc_hdf_extent(source->dataset, size);
    dimensions all = {.count = source->variable.row->has_levels ? 3 : 2};
    source->record = HC_NO_RECORD;
    if (!check_shape(initial, source, axes, size, error) ||
        (axes > all.count && !choose_record(initial, source, size[0], error)))
        return false;
    bool ok = true;
    for (int axis = all.count - 1; axis >= 0; axis--) {
        const dimension *found = &all.along[axis];
        all.along[axis] = open_dimension(initial, source->dataset, axes - 1 - axis);
        all.size[axis] = size[axes - 1 - axis];
        ok = ok &&
             (all.size[axis] == 1 || check_place(initial, source, found->name,
                                                 axes_of(found->scale, found->name), axis, error));
    }
    for (int axis = all.count - 1; axis >= 0; axis--) {
        ok = ok && hc_coordinate_check(initial, source, all.along[axis].scale, all.along[axis].name,
                                       axis, &all.placed[axis], error);
        H5Dclose(all.along[axis].scale);
    }
    return ok && check_auxiliaries(initial, source, &all, error);
}
