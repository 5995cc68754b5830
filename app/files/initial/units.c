// A parser of units, by recursive descent:
//
//     unit    = product ["@" number]
//     product = power {[" " | "." | "*" | "-" | "/" | "per"] power}
//     power   = (number | [prefix] name | "(" product ")") [["^" | "**"] integer]
//
// It departs from UDUNITS where ocean data do: "C" is Celsius, "ppt" and "psu" are parts per
// thousand, "ms-1" is a speed, and a symbol may be in the wrong case, as in "CM/S".
#include "app/files/initial/units.h"

#include "grid/maths.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 8, MAX_POWER = 30, MAX_DECADE = 100 };

// Spellings are separated by spaces. An underscore stands for any run of " ", "_" and ".", or none.
typedef struct {
    const char *spellings;
    hc_unit unit;
} definition;

// clang-format off
#define KELVIN {{[HC_CELSIUS] = 1}, 1, .offset = -273.15}
#define CELSIUS {{[HC_CELSIUS] = 1}, 1}
#define FAHRENHEIT {{[HC_CELSIUS] = 1}, 5.0 / 9, .offset = -160.0 / 9}
#define STRESS {[HC_KILOGRAM] = 1, [HC_METRE] = -1, [HC_SECOND] = -2}
#define FORCE {[HC_KILOGRAM] = 1, [HC_METRE] = 1, [HC_SECOND] = -2}
#define ENERGY {[HC_KILOGRAM] = 1, [HC_METRE] = 2, [HC_SECOND] = -2}
#define POWER {[HC_KILOGRAM] = 1, [HC_METRE] = 2, [HC_SECOND] = -3}

static const definition prefixable[] = {
    {"m meter metre", {{[HC_METRE] = 1}, 1}},
    {"g gram gramme", {{[HC_KILOGRAM] = 1}, 1, -3}},
    {"sec second", {{[HC_SECOND] = 1}, 1}},
    {"l liter litre", {{[HC_METRE] = 3}, 1, -3}},
    {"N newton", {FORCE, 1}},
    {"dyn dyne", {FORCE, 1, -5}},
    {"Pa pascal", {STRESS, 1}},
    {"bar", {STRESS, 1, 5}},
    {"J joule", {ENERGY, 1}},
    {"erg", {ENERGY, 1, -7}},
    {"cal calorie", {ENERGY, 41868, -4}},
    {"W watt", {POWER, 1}},
    {"K kelvin", KELVIN},
    {NULL}};

// There is no nano, since "Nm" would then be a nanometre.
static const definition prefixes[] = {
    {"u µ μ micro", {.decade = -6}}, {"m milli", {.decade = -3}},
    {"c centi", {.decade = -2}}, {"d deci", {.decade = -1}}, {"da deka deca", {.decade = 1}},
    {"h hecto", {.decade = 2}}, {"k kilo", {.decade = 3}}, {"M mega", {.decade = 6}},
    {NULL}};

static const definition plain[] = {
    {"s", {{[HC_SECOND] = 1}, 1}},
    {"min minute", {{[HC_SECOND] = 1}, 60}},
    {"h hr hour", {{[HC_SECOND] = 1}, 3600}},
    {"d day", {{[HC_SECOND] = 1}, 86400}},
    {"ft foot feet", {{[HC_METRE] = 1}, 3048, -4}},
    {"in inch inches", {{[HC_METRE] = 1}, 254, -4}},
    {"fathom", {{[HC_METRE] = 1}, 7200.0 / 3937}}, // six US survey feet
    {"kt knot", {{[HC_METRE] = 1, [HC_SECOND] = -1}, 1852.0 / 3600}},
    {"C ℃ celsius celsius_scale centigrade", CELSIUS},
    {"F ℉ fahrenheit", FAHRENHEIT},
    {"rad radian", {{[HC_DEGREE] = 1}, 180 / HC_PI}},
    {"% percent", {{0}, 1, -2}},
    {"‰ ppt ppth per_mil per_mille parts_per_thousand", {{0}, 1, -3}},
    {"p_s_u_ pss pss_78 pss-78 practical_salinity_unit", {{0}, 1, -3}},
    {"ppm", {{0}, 1, -6}},
    {NULL}};

static const definition degree[] = {{"°_ deg_ degs_ degree_ degrees_", {{[HC_DEGREE] = 1}, 1}},
                                    {NULL}};

static const definition after_degree[] = {
    {"K kelvin", KELVIN}, {"C celsius centigrade", CELSIUS}, {"F fahrenheit", FAHRENHEIT},
    {"E east", {{[HC_DEGREE] = 1}, 1, .compass = 'E'}},
    {"W west", {{[HC_DEGREE] = 1}, -1, .compass = 'E'}},
    {"N north", {{[HC_DEGREE] = 1}, 1, .compass = 'N'}},
    {"S south", {{[HC_DEGREE] = 1}, -1, .compass = 'N'}},
    {NULL}};
// clang-format on

// Where the text goes on after this spelling, or NULL if it starts otherwise.
static const char *after_spelling(const char *text, const char *spelling, bool any_case) {
    for (; *spelling && *spelling != ' '; spelling++)
        if (*spelling == '_')
            text += strspn(text, " _.");
        else if (any_case ? strncasecmp(text, spelling, 1) == 0 : *text == *spelling)
            text++;
        else
            return NULL;
    return text;
}

// The longest reading of the start of a text so far. Of two as long, the first stays.
typedef struct {
    const char *end;
    hc_unit unit;
} reading;

// Tries every spelling in a table. One of three letters or more may be in the plural.
static void read_longest(const char *text, const definition *table, bool any_case, int decade,
                         reading *best) {
    for (; table->spellings; table++)
        for (const char *word = table->spellings; *word; word += strspn(word, " ")) {
            const char *end = after_spelling(text, word, any_case);
            const size_t length = strcspn(word, " ");
            if (end && length >= 3 && tolower((unsigned char)*end) == 's')
                end++;
            if (end && end > best->end) {
                *best = (reading){end, table->unit};
                best->unit.decade += decade;
            }
            word += length;
        }
}

static void read_prefixed(const char *text, bool any_case, reading *best) {
    for (const definition *prefix = prefixes; prefix->spellings; prefix++)
        for (const char *word = prefix->spellings; *word; word += strspn(word, " ")) {
            const char *rest = after_spelling(text, word, any_case);
            if (rest)
                read_longest(rest, prefixable, any_case, prefix->unit.decade, best);
            word += strcspn(word, " ");
        }
}

static bool parse_name(const char **text, hc_unit *unit) {
    reading best = {*text}, degrees = {*text};
    read_longest(*text, degree, true, 0, &degrees);
    if (degrees.end > *text) {
        best = degrees;
        read_longest(degrees.end, after_degree, true, 0, &best);
    }
    for (int any_case = 0; any_case < 2; any_case++) {
        read_longest(*text, prefixable, any_case, 0, &best);
        read_longest(*text, plain, any_case, 0, &best);
        read_prefixed(*text, any_case, &best);
    }
    // Two symbols may touch only before a negative power, as in "Nm-2". Otherwise many a word
    // would pass for a product.
    const char *next = best.end;
    while (isalpha((unsigned char)*next))
        next++;
    const bool whole =
        next == best.end || (next - best.end <= 2 && next[strspn(next, "^*")] == '-');
    const bool found = best.end > *text && whole;
    *text = best.end;
    *unit = best.unit;
    return found;
}

static bool skip(const char **text, const char *word) {
    const bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static double power_of(double base, int exponent) {
    double product = 1;
    for (int n = 0; n < abs(exponent); n++)
        product *= base;
    return exponent < 0 ? 1 / product : product;
}

static hc_unit parse_number(const char **text) {
    const double number = strtod(*text, (char **)text);
    for (int decade = -20; decade <= 20; decade++)
        if (number == power_of(10, decade))
            return (hc_unit){.factor = 1, .decade = decade};
    return (hc_unit){.factor = number};
}

// 1 if there is none.
static long parse_exponent(const char **text) {
    const char *at = *text;
    const int sign = skip(&at, "⁻") ? -1 : 1;
    const int raised = skip(&at, "¹") ? 1 : skip(&at, "²") ? 2 : skip(&at, "³") ? 3 : 0;
    if (raised) {
        *text = at;
        return sign * raised;
    }
    at = *text;
    if (!skip(&at, "^"))
        skip(&at, "**");
    if (!isdigit((unsigned char)at[*at == '-' || *at == '+']))
        return 1;
    return strtol(at, (char **)text, 10);
}

static bool is_number(const hc_unit *unit) {
    return hc_unit_same_kind(unit, &(hc_unit){0});
}

// product *= unit^exponent. A scale's zero point survives only multiplication by a number.
static bool multiply(hc_unit *product, const hc_unit *unit, long exponent) {
    if (exponent < -MAX_POWER || exponent > MAX_POWER)
        return false;
    if (!is_number(unit)) {
        const bool alone = is_number(product) && exponent == 1;
        product->offset = alone ? unit->offset : 0;
        product->compass = alone ? unit->compass : 0;
    }
    product->factor *= power_of(unit->factor, (int)exponent);
    product->decade += unit->decade * (int)exponent;
    bool in_range = isnormal(product->factor) && abs(product->decade) <= MAX_DECADE;
    for (int n = 0; n < HC_BASE_UNITS; n++) {
        product->power[n] += unit->power[n] * (int)exponent;
        in_range &= abs(product->power[n]) <= MAX_POWER;
    }
    return in_range;
}

static bool parse_product(const char **text, hc_unit *product, int nesting);

static bool parse_base(const char **text, hc_unit *unit, int nesting) {
    if (skip(text, "("))
        return nesting < MAX_NESTING && parse_product(text, unit, nesting + 1) && skip(text, ")");
    if (!isdigit((unsigned char)(*text)[**text == '.']))
        return parse_name(text, unit);
    *unit = parse_number(text);
    return true;
}

static bool parse_product(const char **text, hc_unit *product, int nesting) {
    *product = (hc_unit){.factor = 1};
    for (bool divide = false;;) {
        hc_unit unit;
        *text += strspn(*text, " ");
        if (!parse_base(text, &unit, nesting))
            return false;
        hc_unit power = {.factor = 1};
        if (!multiply(&power, &unit, parse_exponent(text)) ||
            !multiply(product, &power, divide ? -1 : 1))
            return false;
        const size_t spaces = strspn(*text, " ");
        *text += spaces;
        if (strchr(")@", **text)) // or the end
            return true;
        divide = skip(text, "/") || skip(text, "per ");
        if (!divide && !skip(text, "·") && strchr(spaces ? ".*" : ".*-", **text))
            ++*text;
    }
}

bool hc_unit_parse(const char *text, hc_unit *unit) {
    if (!parse_product(&text, unit, 0))
        return false;
    if (skip(&text, "@")) {
        const char *origin = text;
        unit->offset = hc_unit_convert(unit, strtod(origin, (char **)&text));
        if (text == origin)
            return false;
    }
    return !*text && isfinite(unit->offset);
}

bool hc_unit_same_kind(const hc_unit *a, const hc_unit *b) {
    return memcmp(a->power, b->power, sizeof a->power) == 0;
}

hc_unit hc_unit_relative(const hc_unit *from, const hc_unit *to) {
    const hc_unit inverse = {.factor = 1 / to->factor, .decade = -to->decade};
    return (hc_unit){.factor = from->factor / to->factor,
                     .decade = from->decade - to->decade,
                     .offset = hc_unit_convert(&inverse, from->offset - to->offset)};
}

// Dividing by 100 is correctly rounded, and multiplying by 0.01 is not.
double hc_unit_convert(const hc_unit *unit, double value) {
    const double tens = power_of(10, abs(unit->decade)), scaled = value * unit->factor;
    const double shifted = unit->decade < 0 ? scaled / tens : scaled * tens;
    return unit->offset == 0 ? shifted : shifted + unit->offset; // -0 + 0 is +0
}
