// Reads a decimal number and its unit.
#include "app/settings/settings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_LENGTH = 127 }; // of a number, without its unit

// One of `spellings` is factor * 10^power of the base unit.
typedef struct {
    const char *base, *spellings;
    int64_t factor;
    int power;
} unit_row;

static const unit_row units[] = {
    {"m", "m metre metres meter meters", 1, 0},
    {"m", "km kilometre kilometres kilometer kilometers", 1, 3},
    {"m", "cm", 1, -2},
    {"s", "s sec secs second seconds", 1, 0},
    {"s", "ms", 1, -3},
    {"s", "us µs μs", 1, -6},
    {"s", "ns", 1, -9},
    {"s", "min mins minute minutes", 60, 0},
    {"s", "h hr hrs hour hours", 3600, 0},
    {"s", "d day days", 86400, 0},
    {"s", "yr year years", 31536000, 0},
    {"deg", "deg degree degrees °", 1, 0},
    {"K", "K C degC °C", 1, 0},
    {"m/s", "m/s ms-1", 1, 0},
    {"m/s", "cm/s", 1, -2},
    {"m/s", "mm/s", 1, -3},
    {"m/s2", "m/s2 ms-2", 1, 0},
    {"m2/s", "m2/s m2s-1 m4/s m4s-1", 1, 0},
    {"1/s", "1/s /s s-1 rad/s", 1, 0},
    {"1/m/s", "1/m/s /m/s 1/(ms) m-1s-1", 1, 0},
    {"1/K", "1/K /K K-1", 1, 0},
    {"kg/g", "kg/g", 1, 0},
    {"kg/m3", "kg/m3 kgm-3", 1, 0},
    {"N/m2", "N/m2 Nm-2 Pa", 1, 0},
    {"B", "B byte bytes", 1, 0},
    {"B", "kB", 1, 3},
    {"B", "MB", 1, 6},
    {"B", "GB", 1, 9},
    {"B", "KiB", 1 << 10, 0},
    {"B", "MiB", 1 << 20, 0},
    {"B", "GiB", 1 << 30, 0},
    {"B/s", "B/s", 1, 0},
    {"B/s", "kB/s", 1, 3},
    {"B/s", "MB/s", 1, 6},
    {"B/s", "GB/s", 1, 9},
    {"B/s", "MiB/s", 1 << 20, 0},
    {"B/s", "GiB/s", 1 << 30, 0},
    {"B/s", "Mbit/s Mbps", 125, 3},
    {"B/s", "Gbit/s Gbps", 125, 6},
};
enum { UNITS = sizeof units / sizeof *units };

static bool take(const char **text, const char *prefix) {
    const bool found = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += found ? strlen(prefix) : 0;
    return found;
}

// Moves `text` past the number that it starts with, and copies that number to `plain` as C writes
// it. Word processors turn a hyphen into a minus sign, and Fortran writes d for e. Any other letter
// ends the copy, so strtod never sees hexadecimal, inf or nan.
static bool take_decimal(const char **text, char plain[MAX_LENGTH + 1]) {
    const char *after[MAX_LENGTH + 1] = {*text}; // where the text goes on after n characters
    for (int n = 0; n < MAX_LENGTH && **text; after[++n] = *text) {
        if (take(text, "−"))
            plain[n] = '-';
        else if (take(text, "d") || take(text, "D"))
            plain[n] = 'e';
        else if (strchr("0123456789+-.eE", **text))
            plain[n] = *(*text)++;
        else
            break;
    }
    char *end;
    (void)strtod(plain, &end); // it leaves an e without digits, so "2d" is two days
    *end = '\0';
    *text = after[end - plain];
    return end > plain;
}

// The unit multiplies the decimal digits, so that strtod rounds only once. Multiplying its result
// would round twice, and 0.7 km would miss 700 by one bit.
static double scaled(char *number, const unit_row *unit) {
    const int end = (int)strcspn(number, "eE"), first = (int)strspn(number, "+-");
    const double exponent = number[end] ? strtod(number + end + 1, NULL) : 0;
    long long carry = 0;
    for (int n = end - 1; n >= first; n--)
        if (number[n] != '.') {
            carry += (number[n] - '0') * unit->factor;
            number[n] = (char)('0' + carry % 10);
            carry /= 10;
        }
    char product[2 * MAX_LENGTH];
    snprintf(product, sizeof product, "%lld%.*se%.0f", carry, end - first, number + first,
             exponent + unit->power);
    const double size = strtod(product, NULL);
    return *number == '-' && size > 0 ? -size : size;
}

// So that "m^2 / s" and "m²/s" both become "m2/s".
static void plain_unit(const char *text, char *plain, size_t size) {
    size_t length = 0;
    while (*text && length + 1 < size) {
        if (take(&text, "²"))
            plain[length++] = '2';
        else if (take(&text, "³"))
            plain[length++] = '3';
        else if (take(&text, "⁴"))
            plain[length++] = '4';
        else if (strchr(" \t^*", *text))
            text++;
        else
            plain[length++] = *text++;
    }
    plain[length] = '\0';
}

static const unit_row *find_unit(const char *base, const char *name) {
    if (strstr(name, "Mb/") || strstr(name, "Gb/")) // bits, or carelessly written bytes?
        return NULL;
    for (const unit_row *row = units; row < units + UNITS; row++)
        for (const char *at = row->spellings; *at && strcmp(row->base, base) == 0;) {
            const size_t length = strcspn(at, " ");
            if (length == strlen(name) && strncasecmp(at, name, length) == 0)
                return row;
            at += length + (at[length] == ' ');
        }
    return NULL;
}

static bool refuse_unit(const char *rest, const char *base, hc_error *error) {
    if (!*base)
        return hc_fail(error, HC_EXIT_INPUT, "\"%.40s\" follows the number; write a number alone",
                       rest);
    char known[128] = "";
    for (const unit_row *row = units; row < units + UNITS; row++)
        if (strcmp(row->base, base) == 0)
            hc_append(known, sizeof known, "%s%.*s", *known ? ", " : "",
                      (int)strcspn(row->spellings, " "), row->spellings);
    return hc_fail(error, HC_EXIT_INPUT, "\"%.40s\" is not a unit of this key, which takes %s",
                   rest, known);
}

bool hc_number_parse(const char *text, const char *unit, double *value, hc_error *error) {
    if (strchr(text, ','))
        return hc_fail(error, HC_EXIT_INPUT,
                       "a comma in a number is ambiguous; use a decimal point, and nothing "
                       "between the thousands");
    char number[MAX_LENGTH + 1] = "";
    if (!take_decimal(&text, number))
        return hc_fail(error, HC_EXIT_INPUT, "expected a number");
    char name[32];
    plain_unit(text, name, sizeof name);
    const unit_row *row = *name ? find_unit(unit, name) : &(unit_row){.factor = 1};
    if (!row)
        return refuse_unit(text + strspn(text, " \t"), unit, error);
    *value = scaled(number, row);
    return true;
}
