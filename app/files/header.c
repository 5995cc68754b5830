// What a file says of itself: its kind, the version of its format, and the model that it fits.
#include "app/files/internal.h"

#include <stdlib.h>
#include <string.h>

static void add_word(char *text, const char *name, const char *word) {
    hc_append(text, HC_GRID_TEXT_BYTES, "%s = %s\n", name, word);
}

// Numbers with all of their bits, separated by commas.
static void add_numbers(char *text, const char *name, const double *values, int count) {
    hc_append(text, HC_GRID_TEXT_BYTES, "%s = ", name);
    for (int n = 0; n < count; n++) {
        char word[32];
        snprintf(word, sizeof word, "%.15g", values[n]);
        if (strtod(word, NULL) != values[n])
            snprintf(word, sizeof word, "%.17g", values[n]);
        hc_append(text, HC_GRID_TEXT_BYTES, "%s%c", word, n + 1 < count ? ',' : '\n');
    }
}

static void add_number(char *text, const char *name, double value) {
    add_numbers(text, name, &value, 1);
}

void hc_header_grid(const hc_model_settings *settings, char text[HC_GRID_TEXT_BYTES]) {
    static const char *const periodic[] = {"none", "x", "y", "xy"};
    const hc_shape *shape = &settings->shape;
    text[0] = '\0';
    add_word(text, "precision", HC_PRECISION);
    add_number(text, "tracers.passive", settings->physics.passive);
    add_word(text, "grid.geometry", shape->geometry == HC_SPHERE ? "sphere" : "cartesian");
    add_number(text, "grid.nx", shape->nx);
    add_number(text, "grid.ny", shape->ny);
    add_number(text, "grid.nz", shape->nz);
    add_word(text, "grid.periodic", periodic[shape->periodic]);
    add_number(text, "grid.depth", shape->depth);
    add_number(text, "grid.stretch", shape->stretch);
    if (shape->geometry == HC_SPHERE) {
        add_number(text, "grid.south", shape->south);
        add_number(text, "grid.north", shape->north);
        add_number(text, "grid.longitudes", shape->longitudes);
        add_number(text, "grid.radius", shape->radius);
    } else {
        add_number(text, "grid.dx", shape->dx);
        add_number(text, "grid.dy", shape->dy);
    }
    // The oldest files have no lines for these, so a default adds none.
    if (shape->levels.count > 0)
        add_numbers(text, "grid.levels", shape->levels.item, shape->levels.count);
    if (shape->geometry == HC_SPHERE && shape->west != 0)
        add_number(text, "grid.west", shape->west);
}

bool hc_is_left_out(const hc_model *model, hc_field_id id) {
    if (id != HC_HEAT_FLUX)
        return false;
    hc_real *flux = hc_field_read_level(model->device, &model->field[id], 0);
    int64_t heated = 0;
    for (int64_t n = 0; n < hc_box_cells(model->grid.own); n++)
        heated += flux[n] != 0;
    free(flux);
    return hc_total_over(model->domain->comm, heated) == 0;
}

void hc_header_write(const hc_hdf *file, const char *kind, const hc_model_settings *settings,
                     const hc_identity *run) {
    const int version = HC_FORMAT_VERSION;
    char grid[HC_GRID_TEXT_BYTES];
    hc_header_grid(settings, grid);
    hc_hdf_put_text(file, file->id, "halocline_file", kind);
    hc_hdf_put(file, file->id, "format_version", H5T_NATIVE_INT, &version);
    hc_hdf_put_text(file, file->id, "grid", grid);
    hc_hdf_put_text(file, file->id, "settings", run->settings);
    hc_hdf_put_text(file, file->id, "lineage", run->lineage);
}

// A refusal quotes the first line that differs.
static bool same_grid(const hc_hdf *file, const char *theirs, const char *ours, hc_error *error) {
    enum { QUOTED = 300 }; // letters
    if (strcmp(theirs, ours) == 0)
        return true;
    size_t line = 0;
    for (size_t n = 0; theirs[n] == ours[n]; n++)
        if (ours[n] == '\n')
            line = n + 1;
    const char *was = theirs[line] ? theirs + line : "the default";
    const char *is = ours[line] ? ours + line : "the default";
    return hc_hdf_refuse(
        file, error,
        "was written with %.*s, but this run has %.*s. Match that run, or name another file.",
        hc_imin(QUOTED, (int)strcspn(was, "\n")), was, hc_imin(QUOTED, (int)strcspn(is, "\n")), is);
}

bool hc_header_open(hc_hdf *file, const char *kind, const hc_model_settings *settings,
                    hc_error *error) {
    if (!hc_hdf_open(file, error))
        return false;
    char ours[HC_GRID_TEXT_BYTES];
    hc_header_grid(settings, ours);
    int version = 0;
    hc_hdf_get(file->id, "format_version", H5T_NATIVE_INT, &version, 1);
    char *theirs = hc_hdf_get_text(file->id, "grid");
    bool ok;
    if (!hc_hdf_has_text(file->id, "halocline_file", kind) || version < 1 || !*theirs)
        ok = hc_hdf_refuse(file, error, "is damaged, or is not a Halocline %s file. Name another.",
                           kind);
    else if (version > HC_FORMAT_VERSION)
        ok = hc_hdf_refuse(file, error,
                           "has format version %d, and this program reads up to %d. Use a newer "
                           "Halocline.",
                           version, HC_FORMAT_VERSION);
    else
        ok = same_grid(file, theirs, ours, error);
    free(theirs);
    return ok;
}
