// The objects in the file's root group, and which field of the model each one is.
#include "app/files/initial/internal.h"

#include <stdlib.h>
#include <string.h>

// netCDF stores a variable under this prefix if a dimension has its name.
static const char NOT_A_COORDINATE[] = "_nc4_non_coord_";

static herr_t add_entry(hid_t root, const char *link, const H5L_info_t *info, void *context) {
    (void)root, (void)info;
    hc_initial *initial = context;
    hc_entry *entry = &initial->entries[initial->entry_count++];
    entry->link = memcpy(hc_allocate(strlen(link) + 1, 1), link, strlen(link) + 1);
    const size_t prefix = strlen(NOT_A_COORDINATE);
    entry->name = entry->link + (strncmp(link, NOT_A_COORDINATE, prefix) == 0 ? prefix : 0);
    return 0;
}

hc_entry *hc_catalogue_find(const hc_initial *initial, const char *name) {
    hc_entry *found = NULL;
    for (int n = 0; n < initial->entry_count; n++)
        if (strcmp(initial->entries[n].name, name) == 0 &&
            (!found || initial->entries[n].axes > found->axes))
            found = &initial->entries[n];
    return found;
}

static void mark_coordinates_of(hc_initial *initial, hid_t object) {
    char *names = hc_hdf_get_text(object, "coordinates"), *rest = names;
    for (const char *name; (name = strsep(&rest, " ,"));) {
        hc_entry *entry = *name ? hc_catalogue_find(initial, name) : NULL;
        if (entry)
            entry->coordinate = true;
    }
    free(names);
}

// The variable that a name stands for in Halocline's own files, in any case.
static bool match_own_name(const hc_initial *initial, const hc_entry *entry,
                           hc_variable *variable) {
    const char *number = strrchr(entry->name, '_');
    if (variable->row->numbered) {
        const long count = number ? strtol(number + 1, NULL, 10) : 0;
        if (count < 1 || count > hc_field_members(variable->id, initial->settings))
            return false;
        variable->member = (int)count - 1;
    }
    return strcasecmp(entry->name, hc_variable_name(*variable, '_').text) == 0;
}

// HC_FIELD_COUNT if there is none.
static hc_field_id field_of_standard_name(const char *name) {
    hc_field_id id = 0;
    while (id < HC_FIELD_COUNT &&
           !(hc_quantities[id].usual_names && hc_is_listed(name, hc_quantities[id].standard_names)))
        id++;
    return id;
}

// `standard` is the field that its standard name stands for. `has_sign` says that its attribute
// `positive` is set.
static hc_evidence evidence_for(const hc_initial *initial, const hc_entry *entry,
                                hc_field_id standard, bool has_sign, hc_variable *variable) {
    const hc_quantity *quantity = &hc_quantities[variable->id];
    const bool own_name = match_own_name(initial, entry, variable);
    if (own_name && strcmp(entry->name, hc_variable_name(*variable, '_').text) == 0)
        return HC_BY_NAME;
    if (entry->axes < (variable->row->has_levels ? 3 : 2))
        return HC_NOT_A_FIELD;
    if (own_name)
        return HC_BY_NAME_IN_OTHER_CASE;
    const bool usual = hc_is_listed(entry->name, quantity->usual_names) ||
                       (has_sign && hc_is_listed(entry->name, quantity->signless_names));
    if (usual && (standard == variable->id || standard == HC_FIELD_COUNT))
        return HC_BY_USUAL_NAME;
    return standard == variable->id ? HC_BY_STANDARD_NAME : HC_NOT_A_FIELD;
}

static void describe_entry(hc_initial *initial, hc_entry *entry) {
    const hc_shape *shape = &initial->settings->shape;
    const hid_t dataset = H5Dopen2(initial->file.id, entry->link, H5P_DEFAULT);
    hsize_t size[H5S_MAX_RANK];
    entry->axes = hc_hdf_extent(dataset, size);
    double values = entry->axes >= 2;
    for (int n = 0; n < entry->axes; n++)
        values *= (double)size[n];
    entry->resembles_field = values >= (double)shape->nx * shape->ny &&
                             !strstr(entry->name, "bnds") && !strstr(entry->name, "bounds") &&
                             !strstr(entry->name, "vertices");
    entry->fits_levels = entry->axes >= 1 && size[0] == (hsize_t)shape->nz;
    H5Rcreate(&entry->address, dataset, ".", H5R_OBJECT, H5I_INVALID_HID);
    entry->coordinate |= hc_hdf_has_text(dataset, "CLASS", "DIMENSION_SCALE");
    mark_coordinates_of(initial, dataset);

    const hc_field_id standard =
        field_of_standard_name(hc_attribute_of(dataset, "standard_name").text);
    const bool has_sign = *hc_attribute_of(dataset, "positive").text;
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++) {
        hc_variable variable = {&hc_field_table[id], id};
        if (!(variable.row->roles & HC_IN_INITIAL_FILE) ||
            (id == HC_W && hc_is_hydrostatic(initial->settings)))
            continue;
        entry->resembles_field |= standard == id ||
                                  strcasecmp(entry->name, variable.row->name) == 0 ||
                                  hc_is_listed(entry->name, hc_quantities[id].usual_names);
        const hc_evidence evidence = evidence_for(initial, entry, standard, has_sign, &variable);
        if (evidence > entry->evidence) {
            entry->evidence = evidence;
            entry->variable = variable;
        }
    }
    H5Dclose(dataset);
}

// A coordinate may have a field's name, as the depths of the levels often do. But xarray also lists
// a sea floor as a coordinate, so the shape must decide.
static bool is_only_a_coordinate(const hc_entry *entry) {
    if (entry->axes < 2 && entry->coordinate)
        return true;
    return entry->variable.id == HC_DEPTH && entry->fits_levels &&
           (entry->axes == 1 || (entry->axes == 3 && entry->coordinate));
}

void hc_catalogue_read(hc_initial *initial) {
    H5G_info_t root = {0};
    H5Gget_info(initial->file.id, &root);
    initial->entries = hc_allocate(root.nlinks + 1, sizeof *initial->entries);
    if (root.nlinks > 0)
        H5Literate(initial->file.id, H5_INDEX_NAME, H5_ITER_INC, NULL, add_entry, initial);
    mark_coordinates_of(initial, initial->file.id);
    for (int n = 0; n < initial->entry_count; n++)
        describe_entry(initial, &initial->entries[n]);
    for (int n = 0; n < initial->entry_count; n++)
        if (is_only_a_coordinate(&initial->entries[n]))
            initial->entries[n].evidence = HC_NOT_A_FIELD;
}

bool hc_catalogue_choose(hc_initial *initial, hc_variable variable, hc_entry **chosen,
                         hc_error *error) {
    hc_entry *best = NULL, *second = NULL;
    for (hc_entry *entry = initial->entries; entry < initial->entries + initial->entry_count;
         entry++) {
        if (!entry->evidence || entry->variable.id != variable.id ||
            entry->variable.member != variable.member)
            continue;
        if (!best || entry->evidence > best->evidence) {
            second = best;
            best = entry;
        } else if (!second || entry->evidence > second->evidence) {
            second = entry;
        }
    }
    *chosen = best;
    if (!second)
        return true;
    const hc_label name = hc_variable_name(variable, '_');
    if (second->evidence == best->evidence)
        return hc_hdf_refuse(&initial->file, error,
                             "has both %s and %s, and either could be %s. Give that name to the "
                             "one that you mean.",
                             best->name, second->name, name.text);
    hc_initial_warn(initial,
                    "has both %s and %s, and either could be %s. Halocline reads %s; remove the "
                    "one that you do not mean.",
                    best->name, second->name, name.text, best->name);
    return true;
}
