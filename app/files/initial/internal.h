// What the parts of the reader of init.file share. All ranks read the same metadata, and so reach
// the same verdict on it without a message.
#pragma once

#include "app/files/initial/initial.h"
#include "app/files/initial/units.h"

// How other programs name a field of the model, and what is known of its values. Lists of names
// are separated by spaces.
typedef struct {
    const char *usual_names, *standard_names;
    const char *positive;       // "up" or "down", if its sign depends on that choice
    const char *opposite_names; // those of its names that imply the other choice
    double least, greatest;     // an ocean's values lie between these; both 0 if any will do
    bool optional;              // most files lack it, so that is no cause for a warning

    // Of a vertical velocity or flux, whose values look as likely with the wrong sign.
    const char *opposite_word;  // such as "upw", for upward and upwelling in a standard name
    const char *signless_names; // programs disagree on the sign of these, so the file must give it
} hc_quantity;

extern const hc_quantity hc_quantities[HC_FIELD_COUNT];

// Whether a word is in such a list, in any case. The list may be NULL.
bool hc_is_listed(const char *word, const char *list);

// How well a dataset is known to be a field, from worst to best.
typedef enum {
    HC_NOT_A_FIELD,
    HC_BY_STANDARD_NAME,
    HC_BY_USUAL_NAME,
    HC_BY_NAME_IN_OTHER_CASE,
    HC_BY_NAME,
} hc_evidence;

// An object in the file's root group.
typedef struct {
    char *link;
    const char *name; // as netCDF shows it
    hobj_ref_t address;
    int axes;             // -1 unless it is a dataset
    bool resembles_field; // by its size or its names, whatever its shape
    bool fits_levels;     // its first axis is as long as the grid has levels
    bool coordinate;      // of another dataset
    hc_evidence evidence;
    hc_variable variable;
} hc_entry;

// The text of an attribute, without spaces round it. It is empty if there is none.
typedef struct {
    char text[128];
} hc_attribute;

hc_attribute hc_attribute_of(hid_t dataset, const char *name);
hc_attribute hc_units_of(hid_t dataset); // also empty for words such as "none"
bool hc_is_unit_one(const char *units);

enum { HC_MAX_MARKERS = 16 };

// How stored numbers become values.
typedef struct {
    int markers;
    double marker[HC_MAX_MARKERS];           // stored numbers that mean "no value"
    double valid_stored[2], valid_values[2]; // the least and the greatest that count
    double scale, offset;                    // of the packing
    hc_unit unit;                            // relative to the model's
} hc_encoding;

// A dataset that gives a field.
typedef struct {
    hc_variable variable;
    const char *name; // in the file
    hid_t dataset;
    int64_t record;
    hc_encoding encoding;
    hc_attribute units;
    bool states_direction;  // its attribute `positive` does
    bool implies_direction; // its standard name does
    bool loaded;            // and so has these two:
    double least, greatest; // over the wet points, in the model's units
} hc_source;

typedef enum { HC_AXIS_X, HC_AXIS_Y, HC_AXIS_Z, HC_AXIS_T, HC_AXES } hc_axis;

struct hc_initial {
    hc_hdf file;
    const hc_model_settings *settings;
    bool own_output; // Halocline wrote the file
    int entry_count, source_count;
    hc_entry *entries;
    hc_source *sources;
    double origin[2]; // of the file's x and y, as the grid measures them; NaN until it is known
    bool misplaced[HC_AXES]; // a warning has said so of the coordinates along this axis
    json_t *warnings;        // each is a key
};

// Notes a warning that starts with the key and the path, once.
void hc_initial_warn(hc_initial *initial, const char *format, ...) HC_PRINTF(2, 3);

// Finds the sources in the open file, and reads all of their metadata.
bool hc_sources_open(hc_initial *initial, hc_error *error);
hc_source *hc_source_of(const hc_initial *initial, hc_field_id id); // or NULL

// Lists the root group, and works out which field each dataset is.
void hc_catalogue_read(hc_initial *initial);

// The dataset that gives a variable, or NULL. It fails if two have an equal claim.
bool hc_catalogue_choose(hc_initial *initial, hc_variable variable, hc_entry **chosen,
                         hc_error *error);

hc_entry *hc_catalogue_find(const hc_initial *initial, const char *name); // or NULL

// Reads the packing, the marks of missing values and the valid range. The unit stays the model's.
bool hc_encoding_read(hc_initial *initial, hid_t dataset, const char *name, hc_encoding *encoding,
                      hc_error *error);

// Reads `units`, `positive` and `standard_name`, and sets the encoding's unit from them.
bool hc_conversion_read(hc_initial *initial, hc_source *source, hc_error *error);

// Why a stored number is no value, or NULL if it is one.
const char *hc_why_missing(const hc_encoding *encoding, double stored);

double hc_decode(const hc_encoding *encoding, double stored); // NaN if it is no value

// Whether a dataset gives positions, by its name or its attributes.
bool hc_gives_positions(hid_t dataset, const hc_entry *entry);

// Checks the shape, the order of the dimensions and their coordinates, and chooses the record.
bool hc_dimensions_check(hc_initial *initial, hc_source *source, hc_error *error);

// Compares one of a source's coordinates with the grid. Sets `placed` if it holds positions in
// units that compare, and not just indices.
bool hc_coordinate_check(hc_initial *initial, const hc_source *source, hid_t dataset,
                         const char *name, hc_axis axis, bool *placed, hc_error *error);
