// Opens init.file, and chooses the dataset that gives each field.
#include "app/files/initial/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Adds the variable to the sources, if the file has it.
static bool add_source(hc_initial *initial, hc_variable variable, hc_error *error) {
    hc_entry *entry;
    if (!hc_catalogue_choose(initial, variable, &entry, error))
        return false;
    if (!entry)
        return true;
    if (entry->axes < 0)
        return hc_hdf_refuse(&initial->file, error,
                             "has %s, but not as a dataset that can be read.", entry->name);
    initial->sources[initial->source_count++] =
        (hc_source){.variable = variable,
                    .name = entry->name,
                    .dataset = H5Dopen2(initial->file.id, entry->link, H5P_DEFAULT)};
    return true;
}

// Fields at the centres of cells come first, since their coordinates fix the file's origin best.
static bool read_metadata(hc_initial *initial, hc_error *error) {
    initial->origin[HC_AXIS_X] = initial->origin[HC_AXIS_Y] = NAN;
    for (int on_faces = 0; on_faces < 2; on_faces++)
        for (int n = 0; n < initial->source_count; n++) {
            hc_source *source = &initial->sources[n];
            if ((source->variable.row->location != HC_CENTRE) == on_faces &&
                !(hc_dimensions_check(initial, source, error) &&
                  hc_encoding_read(initial, source->dataset, source->name, &source->encoding,
                                   error) &&
                  hc_conversion_read(initial, source, error)))
                return false;
        }
    return true;
}

static void list_name(char *list, size_t size, const char *name) {
    hc_append(list, size, "%s%s", *list ? ", " : "", name);
}

// A group may hold one. The hydrostatic model computes w.
static bool may_be_a_field(const hc_initial *initial, const hc_entry *entry) {
    if (entry->axes < 0)
        return true;
    if (!entry->resembles_field || strcmp(entry->name, "w") == 0 ||
        (entry->coordinate && entry->axes < 2))
        return false;
    const hid_t dataset = H5Dopen2(initial->file.id, entry->link, H5P_DEFAULT);
    const bool positions = hc_gives_positions(dataset, entry);
    H5Dclose(dataset);
    return !positions;
}

// Warns if the entry would give a field that the file lacks, had it said which way is positive.
static bool warn_of_no_sign(hc_initial *initial, const hc_entry *entry) {
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
        if (hc_is_listed(entry->name, hc_quantities[id].signless_names) &&
            !hc_source_of(initial, id)) {
            hc_initial_warn(initial,
                            "has %s, which is not read, because programs disagree on its sign. To "
                            "use it as %s, set its attribute positive to \"up\" or \"down\".",
                            entry->name, hc_field_table[id].name);
            return true;
        }
    return false;
}

// A dataset that is not read may be a missing field, under a name that Halocline does not know or
// in another shape. A target has a default of its own.
static void warn_of_unread(hc_initial *initial) {
    char missing[128] = "", unread[256] = "";
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
        if (hc_quantities[id].usual_names && !hc_quantities[id].optional &&
            !hc_source_of(initial, id))
            list_name(missing, sizeof missing, hc_field_table[id].name);
    for (int n = 0; n < initial->entry_count; n++) {
        const hc_entry *entry = &initial->entries[n];
        if (entry->evidence || !may_be_a_field(initial, entry) || warn_of_no_sign(initial, entry))
            continue;
        if (strncmp(entry->name, "passive_", strlen("passive_")) == 0)
            hc_initial_warn(initial,
                            "has passive tracers that are not read, since tracers.passive is %d. "
                            "Raise it, or remove them.",
                            initial->settings->physics.passive);
        else
            list_name(unread, sizeof unread, entry->name);
    }
    if (*missing && *unread)
        hc_initial_warn(initial,
                        "has %s, which Halocline does not read, and has no %s, which take their "
                        "defaults. If a dataset is one of these fields, give it that name and the "
                        "grid's shape.",
                        unread, missing);
}

bool hc_sources_open(hc_initial *initial, hc_error *error) {
    const hc_hdf *file = &initial->file;
    if (hc_hdf_has_text(file->id, "halocline_file", "checkpoint"))
        return hc_hdf_refuse(file, error, "is a checkpoint. Give it as init.restart.");
    initial->own_output = hc_hdf_has_text(file->id, "halocline_file", "output");
    hc_catalogue_read(initial);
    initial->sources = hc_allocate(initial->entry_count + 1, sizeof *initial->sources);
    for (int state = 0; state < 2; state++) // the depth and the forcing, and then the state
        for (hc_variable v = {0}; hc_next_variable(&v, initial->settings, HC_IN_INITIAL_FILE);)
            if ((bool)(v.row->roles & HC_PROGNOSTIC) == state && !add_source(initial, v, error))
                return false;
    if (initial->source_count == 0)
        return hc_hdf_refuse(file, error,
                             "has none of the datasets eta, u, v, %stemperature, salinity, depth, "
                             "taux, tauy and heat_flux in its root group. Rename its variables, or "
                             "give them a standard_name.",
                             hc_is_hydrostatic(initial->settings) ? "" : "w, ");
    if (!read_metadata(initial, error))
        return false;
    warn_of_unread(initial);
    return true;
}

hc_source *hc_source_of(const hc_initial *initial, hc_field_id id) {
    for (int n = 0; n < initial->source_count; n++)
        if (initial->sources[n].variable.id == id)
            return &initial->sources[n];
    return NULL;
}

bool hc_initial_has(const hc_initial *initial, hc_field_id id) {
    return hc_source_of(initial, id) != NULL;
}

bool hc_initial_open(hc_inputs *inputs, hc_error *error) {
    hc_initial *initial = inputs->initial = hc_allocate(1, sizeof *initial);
    initial->file = hc_hdf_named("init.file", inputs->initial_path, inputs->comm);
    initial->settings = inputs->settings;
    const bool ok = hc_hdf_open(&initial->file, error) && hc_sources_open(initial, error);
    return hc_agree(inputs->comm, ok, error);
}

void hc_initial_close(hc_initial *initial) {
    if (!initial)
        return;
    for (int n = 0; n < initial->source_count; n++)
        H5Dclose(initial->sources[n].dataset);
    for (int n = 0; n < initial->entry_count; n++)
        free(initial->entries[n].link);
    hc_hdf_close(&initial->file);
    json_decref(initial->warnings);
    free(initial->sources);
    free(initial->entries);
    free(initial);
}

void hc_initial_list(const hc_initial *initial, char *text, size_t size) {
    *text = '\0';
    for (int n = 0; n < initial->source_count; n++)
        list_name(text, size, hc_variable_name(initial->sources[n].variable, '_').text);
}

void hc_initial_add_ranges(const hc_initial *initial, json_t *tree) {
    for (int n = 0; n < initial->source_count; n++) {
        const hc_source *source = &initial->sources[n];
        if (source->loaded)
            hc_json_append(tree, "initial_ranges", "{ss so so ss so so}", "field",
                           hc_variable_name(source->variable, '_').text, "min",
                           hc_json_number(source->least), "max", hc_json_number(source->greatest),
                           "units", source->variable.row->units, "dataset",
                           hc_json_text(source->name), "dataset_units",
                           hc_json_text(source->units.text));
    }
}
