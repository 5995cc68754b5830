// Whether a dataset that a user wrote has the axes of the model's grid, in order and direction.
//
// Sizes alone cannot tell: a transposed square has the right shape. So where a file names its
// dimensions or gives their coordinates, those must agree too.
#include "app/files/internal.h"

#include <ctype.h>
#include <hdf5_hl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// What the file says of one dimension.
typedef struct {
    char name[64];
    char letter;          // 't', 'z', 'y' or 'x'; 0 if unknown
    double first, second; // values of its coordinate; equal if there is none
} dimension;

// Reads names such as x, xC, x_u, nx, lon, nav_lat, depth, lev and time_counter.
static char letter_of(const char *name) {
    static const struct {
        const char *part;
        char letter;
    } parts[] = {{"time", 't'}, {"lon", 'x'}, {"east", 'x'},  {"lat", 'y'},   {"north", 'y'},
                 {"dep", 'z'},  {"lev", 'z'}, {"layer", 'z'}, {"height", 'z'}};
    for (size_t n = 0; n < sizeof parts / sizeof *parts; n++)
        if (strcasestr(name, parts[n].part))
            return parts[n].letter;
    if (tolower((unsigned char)name[0]) == 'n')
        name++;
    static const char initials[] = "xyzijk";
    const char *initial = *name ? strchr(initials, tolower((unsigned char)*name)) : NULL;
    if (!initial)
        return strcasecmp(name, "t") == 0 ? 't' : 0;
    if (initial >= initials + 3 && isalpha((unsigned char)name[1]))
        return 0;
    return initials[(initial - initials) % 3];
}

static herr_t read_scale(hid_t dataset, unsigned axis, hid_t scale, void *context) {
    (void)dataset, (void)axis;
    dimension *found = context;
    char path[256] = "";
    H5Iget_name(scale, path, sizeof path);
    snprintf(found->name, sizeof found->name, "%s", basename(path));
    char *letter = hc_hdf_get_text(scale, "axis");
    found->letter = letter_of(letter);
    free(letter);

    hsize_t size[H5S_MAX_RANK];
    if (hc_hdf_extent(scale, size) == 1 && size[0] > 1 && H5Dget_storage_size(scale) > 0) {
        double *values = hc_allocate(size[0], sizeof *values);
        if (H5Dread(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0)
            found->first = values[0], found->second = values[1];
        free(values);
    }
    return 1;
}

static dimension dimension_of(hid_t dataset, int axis) {
    dimension found = {0};
    if (H5DSget_num_scales(dataset, axis) > 0)
        H5DSiterate_scales(dataset, axis, NULL, read_scale, &found);
    if (!*found.name)
        H5DSget_label(dataset, axis, found.name, sizeof found.name);
    if (!found.letter)
        found.letter = letter_of(found.name);
    return found;
}

static bool check_dimension(const hc_hdf *file, const char *name, dimension found, char letter,
                            const char *order, hc_error *error) {
    if (found.letter && found.letter != letter)
        return hc_hdf_refuse(file, error,
                             "has %s with the dimension %s where %s belongs. Transpose it to (%s).",
                             name, found.name, letter == 't' ? "time" : (char[]){letter, 0}, order);
    const bool reversed = letter == 'z' ? fabs(found.second) < fabs(found.first)
                                        : letter != 't' && found.second < found.first;
    if (reversed)
        return hc_hdf_refuse(file, error,
                             "has %s with the dimension %s reversed. Sort it so that index 0 is at "
                             "the %s.",
                             name, found.name,
                             letter == 'z'   ? "surface"
                             : letter == 'y' ? "south"
                                             : "west");
    return true;
}

static void print_size(char *text, size_t room, int axes, const hsize_t *size) {
    *text = '\0';
    for (int n = 0; n < axes; n++)
        hc_append(text, room, "%s%llu", n ? ", " : "", (unsigned long long)size[n]);
}

bool hc_axes_check(const hc_hdf *file, hid_t dataset, const char *name, bool has_levels,
                   const hc_shape *shape, int64_t *record, hc_error *error) {
    const hsize_t grid[] = {shape->nz, shape->ny, shape->nx},
                  *wanted = has_levels ? grid : grid + 1;
    const char *order = has_levels ? "z, y, x" : "y, x", *letters = has_levels ? "zyx" : "yx";
    hsize_t size[H5S_MAX_RANK];
    const int axes = hc_hdf_extent(dataset, size), spatial = has_levels ? 3 : 2;
    const bool timed = axes == spatial + 1;
    if (axes != spatial + timed || memcmp(size + timed, wanted, spatial * sizeof *size) != 0) {
        char has[128], needs[128];
        print_size(has, sizeof has, axes, size);
        print_size(needs, sizeof needs, spatial, wanted);
        return hc_hdf_refuse(
            file, error,
            "has %s of shape (%s), but the grid needs (%s) = (%s), with or without "
            "time before it. Change the file, or grid.nx, ny and nz.",
            name, has, order, needs);
    }
    if (timed && size[0] == 0)
        return hc_hdf_refuse(file, error, "has no records of %s. Name another file.", name);
    *record = timed ? (int64_t)size[0] - 1 : HC_NO_RECORD;
    for (int axis = 0; axis < axes; axis++) {
        const char *letter = axis < timed ? "t" : &letters[axis - timed];
        if (size[axis] > 1 &&
            !check_dimension(file, name, dimension_of(dataset, axis), *letter, order, error))
            return false;
    }
    return true;
}
