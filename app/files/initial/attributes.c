// The attributes that say what a dataset's numbers mean: missing values, packing, units and sign.
#include "app/files/initial/internal.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Anything larger is a fill value, declared or not: netCDF's default is 9.97e36, and CMIP's 1e20.
static const double LARGEST_VALUE = 1e19;

// A text that is too long ends in "?", so that its start is not taken for the whole.
hc_attribute hc_attribute_of(hid_t dataset, const char *name) {
    hc_attribute attribute = {""};
    if (H5Aexists(dataset, name) <= 0)
        return attribute;
    char *text = hc_hdf_get_text(dataset, name);
    const char *start = text + strspn(text, " \t\r\n");
    size_t length = strlen(start);
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    const size_t room = sizeof attribute.text - 2;
    memcpy(attribute.text, start, length > room ? room : length);
    attribute.text[room] = length > room ? '?' : '\0';
    free(text);
    double number; // such as units = 0.001, without quotes
    if (length == 0 && hc_hdf_get(dataset, name, H5T_NATIVE_DOUBLE, &number, 1))
        snprintf(attribute.text, sizeof attribute.text, "%.7g", number);
    return attribute;
}

hc_attribute hc_units_of(hid_t dataset) {
    static const char *const names[] = {"units", "Units", "UNITS", "unit"};
    hc_attribute units = {""};
    for (size_t n = 0; n < sizeof names / sizeof *names && !*units.text; n++)
        units = hc_attribute_of(dataset, names[n]);
    if (hc_is_listed(units.text, "none - unitless dimensionless nondimensional level layer index"))
        *units.text = '\0';
    return units;
}

bool hc_is_unit_one(const char *units) {
    return hc_is_listed(units, "1 1. 1.0");
}

// What the reading of one dataset's attributes needs to know of it.
typedef struct {
    hc_initial *initial;
    hid_t dataset;
    const char *name;
    bool single, packed_integers;
} stored_form;

// Rounds the numbers as the dataset's are, since they may be stored more precisely.
static int read_numbers(const stored_form *form, const char *attribute, double *numbers, int least,
                        int most) {
    if (H5Aexists(form->dataset, attribute) <= 0)
        return 0;
    const int count = hc_hdf_get(form->dataset, attribute, H5T_NATIVE_DOUBLE, numbers, most);
    if (count < least) {
        hc_initial_warn(form->initial,
                        "has %s with a %s that is ignored, because it is text or has the wrong "
                        "length. Save it as %s.",
                        form->name, attribute, least == 2 ? "two numbers" : "a number");
        return 0;
    }
    for (int n = 0; form->single && n < count; n++)
        numbers[n] = (float)numbers[n];
    return count;
}

// netCDF's default for integers. Bytes have none, since they need all of their 256 values.
static double default_fill(hid_t type) {
    const size_t bytes = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_INTEGER || bytes < 2 || bytes > 8)
        return NAN;
    const int bits = 8 * (int)bytes;
    return H5Tget_sign(type) == H5T_SGN_NONE ? ldexp(1, bits) - 1 : 1 - ldexp(1, bits - 1);
}

static void read_markers(const stored_form *form, hid_t type, hc_encoding *encoding) {
    const int room = HC_MAX_MARKERS / 2;
    encoding->markers = read_numbers(form, "_FillValue", encoding->marker, 1, room);
    if (encoding->markers == 0)
        encoding->marker[encoding->markers++] = default_fill(type);
    encoding->markers +=
        read_numbers(form, "missing_value", encoding->marker + encoding->markers, 1, room);
}

static bool is_floating(hid_t dataset, const char *name) {
    const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    const bool floating = H5Tget_class(type) == H5T_FLOAT;
    H5Tclose(type);
    H5Aclose(attribute);
    return floating;
}

// Sets `count` bounds, from the lower (0) or the upper (1) on. CF gives them as stored numbers. But
// floating-point bounds on packed integers, which are common, can only be of the unpacked values.
static void read_bounds(const stored_form *form, const char *attribute, int first, int count,
                        hc_encoding *encoding) {
    double bound[2];
    if (!read_numbers(form, attribute, bound, count, count))
        return;
    const bool unpacked = form->packed_integers && is_floating(form->dataset, attribute);
    double *valid = unpacked ? encoding->valid_values : encoding->valid_stored;
    const double rounding = unpacked ? fabs(encoding->scale) / 2 : 0; // that of the packing
    if (first == 0)
        valid[0] = fmin(bound[0], bound[count - 1]) - rounding;
    if (first + count == 2)
        valid[1] = fmax(bound[0], bound[count - 1]) + rounding;
}

static bool read_packing(hid_t dataset, const char *attribute, double *value) {
    return H5Aexists(dataset, attribute) <= 0 ||
           (hc_hdf_get(dataset, attribute, H5T_NATIVE_DOUBLE, value, 1) && isfinite(*value));
}

bool hc_encoding_read(hc_initial *initial, hid_t dataset, const char *name, hc_encoding *encoding,
                      hc_error *error) {
    *encoding = (hc_encoding){.valid_stored = {-INFINITY, INFINITY},
                              .valid_values = {-INFINITY, INFINITY},
                              .scale = 1,
                              .unit = {.factor = 1}};
    const hid_t type = H5Dget_type(dataset);
    const H5T_class_t kind = H5Tget_class(type);
    const bool readable = (kind == H5T_FLOAT || kind == H5T_INTEGER) &&
                          (H5Aexists(dataset, "_Unsigned") <= 0 ||
                           hc_is_listed(hc_attribute_of(dataset, "_Unsigned").text, "false")) &&
                          read_packing(dataset, "scale_factor", &encoding->scale) &&
                          read_packing(dataset, "add_offset", &encoding->offset);
    const stored_form form = {
        initial, dataset, name, .single = kind == H5T_FLOAT && H5Tget_size(type) == sizeof(float),
        .packed_integers = kind == H5T_INTEGER && (encoding->scale != 1 || encoding->offset != 0)};
    if (readable) {
        read_markers(&form, type, encoding);
        read_bounds(&form, "valid_range", 0, 2, encoding);
        read_bounds(&form, "valid_min", 0, 1, encoding);
        read_bounds(&form, "valid_max", 1, 1, encoding);
    }
    H5Tclose(type);
    return readable || hc_hdf_refuse(&initial->file, error,
                                     "has %s in a type or packing that Halocline does not read. "
                                     "Save it as floating point.",
                                     name);
}

static bool read_units(hc_initial *initial, hc_source *source, hc_error *error) {
    const char *ours = source->variable.row->units, *theirs = source->units.text;
    hc_unit wanted, stated;
    // A passive tracer may be in any unit. And 1 is the unit of practical salinity.
    if (!*theirs || source->variable.id == HC_PASSIVE || hc_is_unit_one(theirs))
        return true;
    hc_unit_parse(ours, &wanted);
    const bool known = hc_unit_parse(theirs, &stated);
    if (known && hc_unit_same_kind(&stated, &wanted)) {
        source->encoding.unit = hc_unit_relative(&stated, &wanted);
        return true;
    }
    if (known && stated.power[HC_DEGREE] == 0) // "degrees" alone may well be a temperature
        return hc_hdf_refuse(&initial->file, error,
                             "has %s with the units \"%s\", which do not convert to the %s of %s. "
                             "Convert the values, or correct the attribute.",
                             source->name, theirs, ours, source->variable.row->name);
    hc_initial_warn(initial,
                    "has %s with the units \"%s\", which Halocline does not know, so it takes the "
                    "values to be in %s. Spell the units as UDUNITS does.",
                    source->name, theirs, ours);
    return true;
}

static void reverse_sign(hc_source *source) {
    source->encoding.unit.factor *= -1;
    source->encoding.unit.offset *= -1;
}

// The attribute `positive` counts first, then the standard name, and then the name.
static void read_direction(hc_initial *initial, hc_source *source, const char *standard_name) {
    const hc_quantity *quantity = &hc_quantities[source->variable.id];
    const hc_attribute positive = hc_attribute_of(source->dataset, "positive");
    const bool stated = hc_is_listed(positive.text, "up down");
    const bool standard = hc_is_listed(standard_name, quantity->standard_names);
    const bool implied =
        hc_is_listed(standard ? standard_name : source->name, quantity->opposite_names);
    const bool opposite = stated ? !hc_is_listed(positive.text, quantity->positive) : implied;
    if (stated && standard && implied != opposite && quantity->opposite_names)
        hc_initial_warn(initial,
                        "has %s with positive = \"%s\", but its standard_name \"%s\" says the "
                        "opposite. Halocline follows positive; if that is wrong, land and sea are "
                        "swapped. Correct one of the two.",
                        source->name, positive.text, standard_name);
    if (*positive.text && !stated)
        hc_initial_warn(initial,
                        "has %s with positive = \"%s\", which is ignored. Write \"up\" or "
                        "\"down\".",
                        source->name, positive.text);
    source->states_direction = stated;
    source->implies_direction = standard;
    if (opposite)
        reverse_sign(source);
}

// Nothing in the values of a vertical velocity or flux would show a wrong sign. So attributes that
// leave it in doubt are refused.
static bool read_vertical_sign(hc_initial *initial, hc_source *source, const char *standard_name,
                               hc_error *error) {
    const hc_quantity *quantity = &hc_quantities[source->variable.id];
    const hc_attribute positive = hc_attribute_of(source->dataset, "positive"),
                       long_name = hc_attribute_of(source->dataset, "long_name");
    const bool stated = *positive.text;
    if (stated && !hc_is_listed(positive.text, "up down"))
        return hc_hdf_refuse(&initial->file, error,
                             "has %s with positive = \"%s\". Write \"up\" or \"down\".",
                             source->name, positive.text);
    const bool named = strcasestr(standard_name, "upw") || strcasestr(standard_name, "downw");
    const bool implied = strcasestr(standard_name, quantity->opposite_word) != NULL;
    const bool opposite = stated ? !hc_is_listed(positive.text, quantity->positive) : implied;
    if (named && implied != opposite)
        return hc_hdf_refuse(&initial->file, error,
                             "has %s with positive = \"%s\", but its standard_name \"%s\" says the "
                             "opposite. Correct one of the two.",
                             source->name, positive.text, standard_name);
    if (!stated && !named && strcasestr(long_name.text, quantity->opposite_word))
        hc_initial_warn(initial,
                        "has %s with the long_name \"%s\", but it is read as positive %s. Set its "
                        "attribute positive to \"up\" or \"down\".",
                        source->name, long_name.text, quantity->positive);
    if (opposite)
        reverse_sign(source);
    return true;
}

bool hc_conversion_read(hc_initial *initial, hc_source *source, hc_error *error) {
    const hc_quantity *quantity = &hc_quantities[source->variable.id];
    const char *field = source->variable.row->name;
    const hc_attribute standard = hc_attribute_of(source->dataset, "standard_name");
    source->units = hc_units_of(source->dataset);
    if (!read_units(initial, source, error))
        return false;
    if (quantity->opposite_word && !read_vertical_sign(initial, source, standard.text, error))
        return false;
    if (quantity->positive && !quantity->opposite_word)
        read_direction(initial, source, standard.text);
    if (*standard.text && quantity->standard_names && !hc_is_listed(standard.text, field) &&
        !hc_is_listed(standard.text, quantity->standard_names) &&
        !hc_is_listed(standard.text, quantity->usual_names))
        hc_initial_warn(initial,
                        "has %s with the standard_name \"%s\", but it is read as %s. If it is "
                        "something else, rename it; if not, correct the attribute.",
                        source->name, standard.text, field);
    return true;
}

static double unpack(const hc_encoding *encoding, double stored) {
    const double scaled = stored * encoding->scale;
    return encoding->offset == 0 ? scaled : scaled + encoding->offset; // -0 + 0 is +0
}

static bool is_outside(double value, const double range[2]) {
    return value < range[0] || value > range[1];
}

const char *hc_why_missing(const hc_encoding *encoding, double stored) {
    const double value = unpack(encoding, stored);
    if (isnan(value))
        return "not a number";
    bool marked = fabs(value) > LARGEST_VALUE;
    for (int n = 0; n < encoding->markers; n++)
        marked |= stored == encoding->marker[n];
    if (marked)
        return "a fill value";
    if (is_outside(stored, encoding->valid_stored) || is_outside(value, encoding->valid_values))
        return "outside its valid_range, valid_min or valid_max";
    return NULL;
}

double hc_decode(const hc_encoding *encoding, double stored) {
    if (hc_why_missing(encoding, stored))
        return NAN;
    return hc_unit_convert(&encoding->unit, unpack(encoding, stored));
}
