// Values are placed by index and never interpolated, so the file's coordinates must be the grid's.
#include "app/files/initial/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 0.1; // of a cell; it allows for rounded coordinates

// A coordinate with several dimensions is checked along this many lines, from edge to edge.
enum { LINES = 3 };

typedef struct {
    const char *name;
    hc_axis axis;
    const hc_shape *shape;
    int count;       // of cells along the axis
    bool in_degrees; // on the grid
    bool on_faces;   // the field lives on the west or south faces along this axis
    bool on_tops;    // it lives on the top faces, and this axis is z
    hc_attribute units;
    bool has_units, comparable; // they are stated; they do not rule out a comparison
    bool upward;                // the values are heights
    hc_encoding encoding;
    double *values; // along one line, in the grid's units; NaN where there is none
} coordinate;

// Where face n of the grid lies. Along z this is a depth.
static double face(const coordinate *c, int n) {
    if (c->axis == HC_AXIS_Z)
        return hc_shape_top(c->shape, n);
    return c->axis == HC_AXIS_Y ? hc_shape_y(c->shape, n) : hc_shape_x(c->shape, n);
}

static double centre(const coordinate *c, int n) {
    return (face(c, n) + face(c, n + 1)) / 2;
}

static double position(const coordinate *c, int n) {
    return c->on_faces || c->on_tops ? face(c, n) : centre(c, n);
}

static bool is_longitude(const coordinate *c) {
    return c->in_degrees && c->axis == HC_AXIS_X;
}

// How far a value for cell n lies from where it should, in cells. A field on faces may also have
// the coordinates of the centres, since many files have only one set for all fields. That does not
// hold for the top faces: programs put w on top faces, centres and bottom faces alike.
static double misfit(const coordinate *c, int n, double value) {
    const double distance = value - (c->on_tops ? face(c, n) : centre(c, n));
    const double cells =
        (is_longitude(c) ? remainder(distance, 360) : distance) / (face(c, n + 1) - face(c, n));
    return c->on_faces && cells < 0 ? fmax(0, -0.5 - cells) : fabs(cells);
}

static void read_meaning(coordinate *c, hid_t dataset) {
    hc_unit stated, wanted;
    hc_unit_parse(c->in_degrees ? "degree" : "m", &wanted);
    c->units = hc_units_of(dataset);
    c->has_units = *c->units.text && !hc_is_unit_one(c->units.text);
    const bool converts =
        hc_unit_parse(c->units.text, &stated) && hc_unit_same_kind(&stated, &wanted);
    if (converts)
        c->encoding.unit = hc_unit_relative(&stated, &wanted);
    c->comparable = converts || !c->has_units;

    const hc_attribute positive = hc_attribute_of(dataset, "positive"),
                       standard_name = hc_attribute_of(dataset, "standard_name");
    const char *name = *standard_name.text ? standard_name.text : c->name;
    c->upward = *positive.text ? hc_is_listed(positive.text, "up")
                               : strcasestr(name, "height") || strcasestr(name, "altitude");
}

static bool read_line(coordinate *c, hid_t dataset, int axes, const hsize_t *size, int line) {
    hsize_t start[HC_AXES], count[HC_AXES];
    const int along = axes == 1 ? 0 : axes - 1 - (int)c->axis;
    for (int n = 0; n < axes; n++) {
        start[n] = n == along ? 0 : (size[n] - 1) * line / (LINES - 1);
        count[n] = n == along ? size[n] : 1;
    }
    const hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(axes, count, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    const bool ok =
        H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, c->values) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    for (int n = 0; ok && n < c->count; n++)
        c->values[n] = hc_decode(&c->encoding, c->values[n]);
    return ok;
}

// Such as 0, 1, 2 or 1, 2, 3, without units.
static bool holds_indices(const coordinate *c) {
    bool indices = !c->has_units && c->values[0] >= 0 && c->values[0] <= 1;
    for (int n = 1; n < c->count; n++)
        indices &= c->values[n] == c->values[0] + n;
    return indices;
}

// Negative levels are heights above the surface, whatever `positive` says: some models label them
// "down". Positive heights start from the floor.
static void turn_into_depths(coordinate *c) {
    double least = 0, greatest = 0;
    for (int n = 0; n < c->count; n++) {
        least = fmin(least, c->values[n]);
        greatest = fmax(greatest, c->values[n]);
    }
    for (int n = 0; n < c->count; n++)
        if (-least >= greatest)
            c->values[n] = 0 - c->values[n];
        else if (c->upward)
            c->values[n] = c->shape->depth - c->values[n];
}

// The first cell from n on that has a value, or the count.
static int next_value(const coordinate *c, int n) {
    while (n < c->count && isnan(c->values[n]))
        n++;
    return hc_imin(n, c->count);
}

static bool check_direction(const hc_initial *initial, const hc_source *source, const coordinate *c,
                            hc_error *error) {
    static const char *const ends[] = {
        "west", "south",
        "surface. If the values are heights above the floor, set positive = \"up\""};
    const int first = next_value(c, 0), second = next_value(c, first + 1);
    const double step = second < c->count ? c->values[second] - c->values[first] : 0;
    return step >= 0 || (is_longitude(c) && step <= -180) ||
           hc_hdf_refuse(&initial->file, error,
                         "has %s with the dimension %s reversed. Sort it so that index 0 is at "
                         "the %s.",
                         source->name, c->name,
                         c->axis == HC_AXIS_Z && c->upward ? "surface" : ends[c->axis]);
}

// The physics does not depend on where x starts, nor on where y starts on a plane. So there the
// file may have its own origin, if all of its fields share it.
static double find_origin(hc_initial *initial, const coordinate *c) {
    double *origin = &initial->origin[c->axis];
    const int n = next_value(c, 0);
    if (!isnan(*origin) || n == c->count)
        return *origin;
    const bool fits = misfit(c, n, c->values[n]) <= TOLERANCE;
    *origin = fits ? 0 : c->values[n] - position(c, n);
    if (!fits && is_longitude(c))
        hc_initial_warn(initial,
                        "has longitudes (%s) whose western edge is at %g, and the grid's is at %g. "
                        "The values keep their order, so the output's longitudes are shifted. Set "
                        "grid.west=%g if that matters.",
                        c->name, face(c, 0) + *origin, face(c, 0), face(c, 0) + *origin);
    return *origin;
}

// A value in another level or at another latitude makes another ocean, and is refused if its units
// leave no doubt. Other misfits get a warning.
static bool check_positions(hc_initial *initial, const coordinate *c, hc_error *error) {
    static const char *const words[2][3] = {{"x coordinates", "y coordinates", "levels"},
                                            {"longitudes", "latitudes"}};
    static const char *const keys[2][3] = {
        {"grid.dx", "grid.dy", "grid.levels, or grid.depth and grid.stretch"},
        {"grid.longitudes", "grid.south and grid.north"}};
    const bool absolute = c->axis == HC_AXIS_Z || (c->axis == HC_AXIS_Y && c->in_degrees);
    const double origin = absolute ? 0 : find_origin(initial, c);
    double worst = 0;
    int at = 0;
    for (int n = 0; n < c->count; n++)
        if (misfit(c, n, c->values[n] - origin) > worst) {
            worst = misfit(c, n, c->values[n] - origin);
            at = n;
        }
    if (worst <= TOLERANCE)
        return true;
    char text[512] = "";
    const char *unit = c->in_degrees ? "degrees" : c->axis == HC_AXIS_Z ? "m deep" : "m";
    hc_append(text, sizeof text,
              "has %s (%.64s) that are not the grid's: index %d is at %g %s, where the grid has "
              "%g. Values are placed by index. Interpolate them to the grid, or change %s.",
              words[c->in_degrees][c->axis], c->name, at, c->values[at], unit,
              origin + position(c, at), keys[c->in_degrees][c->axis]);
    if (absolute && c->has_units && worst > 0.5 + (c->on_tops ? -TOLERANCE : TOLERANCE))
        return hc_hdf_refuse(&initial->file, error, "%s", text);
    if (!initial->misplaced[c->axis])
        hc_initial_warn(initial, "%s", text);
    initial->misplaced[c->axis] = true;
    return true;
}

// Whether all levels lie this share of their thickness below their top faces.
static bool lies_below_tops(const coordinate *c, double share) {
    bool lies = next_value(c, 0) < c->count;
    for (int n = 0; n < c->count; n++) {
        const double below = (c->values[n] - face(c, n)) / (face(c, n + 1) - face(c, n));
        lies &= isnan(below) || fabs(below - share) <= TOLERANCE;
    }
    return lies;
}

static bool check_tops(const hc_initial *initial, const hc_source *source, const coordinate *c,
                       hc_error *error) {
    const bool centres = lies_below_tops(c, 0.5);
    return !(centres || lies_below_tops(c, 1)) ||
           hc_hdf_refuse(&initial->file, error,
                         "has %s on the %s of the cells, by its coordinate %s. The model needs it "
                         "on their top faces, with index 0 at the surface. Move it there, or "
                         "remove it to start from continuity.",
                         source->name, centres ? "centres" : "bottom faces", c->name);
}

static bool check_line(hc_initial *initial, const hc_source *source, coordinate *c, bool *placed,
                       hc_error *error) {
    const bool indices = holds_indices(c);
    if (c->axis == HC_AXIS_Z)
        turn_into_depths(c);
    if (!check_direction(initial, source, c, error))
        return false;
    if (indices)
        return true;
    if (c->comparable) {
        *placed = true;
        return (!c->on_tops || check_tops(initial, source, c, error)) &&
               check_positions(initial, c, error);
    }
    hc_initial_warn(initial,
                    "has the coordinate %s in \"%s\", which cannot be compared with the grid's %s. "
                    "Values are placed by index. Check %s.",
                    c->name, c->units.text, c->in_degrees ? "degrees" : "metres",
                    c->axis == HC_AXIS_Z ? "that the levels are the grid's" : "grid.geometry");
    return true;
}

// A coordinate has the length of its axis, or the shape of the grid. netCDF keeps a dimension that
// has no coordinate as a dataset without storage.
static bool has_positions(const coordinate *c, hid_t dataset, int axes, const hsize_t *size) {
    const hsize_t grid[] = {c->shape->nz, c->shape->ny, c->shape->nx};
    const bool fits = axes == 1 ? size[0] == (hsize_t)c->count
                                : axes > (int)c->axis && axes <= 3 &&
                                      memcmp(size, grid + 3 - axes, axes * sizeof *size) == 0;
    return fits && H5Dget_storage_size(dataset) > 0;
}

bool hc_coordinate_check(hc_initial *initial, const hc_source *source, hid_t dataset,
                         const char *name, hc_axis axis, bool *placed, hc_error *error) {
    const hc_shape *shape = &initial->settings->shape;
    const hc_location location = source->variable.row->location;
    coordinate c = {.name = name,
                    .axis = axis,
                    .shape = shape,
                    .count = (int[]){shape->nx, shape->ny, shape->nz}[axis],
                    .in_degrees = shape->geometry == HC_SPHERE && axis != HC_AXIS_Z,
                    .on_faces = (axis == HC_AXIS_X && location == HC_WEST_FACE) ||
                                (axis == HC_AXIS_Y && location == HC_SOUTH_FACE),
                    .on_tops = axis == HC_AXIS_Z && location == HC_TOP_FACE};
    hsize_t size[H5S_MAX_RANK];
    const int axes = hc_hdf_extent(dataset, size);
    hc_error labels; // a coordinate may hold text, which says nothing of positions
    if (!has_positions(&c, dataset, axes, size) ||
        !hc_encoding_read(initial, dataset, name, &c.encoding, &labels))
        return true;
    read_meaning(&c, dataset);
    if (*placed && !c.comparable) // such as the latitudes of a map projection
        return true;
    c.values = hc_allocate(c.count, sizeof *c.values);
    bool ok = true;
    for (int line = 0; ok && line < (axes == 1 ? 1 : LINES); line++)
        if (read_line(&c, dataset, axes, size, line))
            ok = check_line(initial, source, &c, placed, error);
        else
            hc_initial_warn(initial,
                            "has the coordinate %s damaged or in an unknown compression, so it is "
                            "not checked. Save it again, with zlib or no compression.",
                            name);
    free(c.values);
    return ok;
}
