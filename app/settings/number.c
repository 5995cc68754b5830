// Reads a decimal number and its unit.
#include "app/settings/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_LENGTH = 127 }; // of a number, without its unit

// One of `spellings` is `factor` times the base unit.
typedef struct {
    const char *base, *spellings;
    long double factor;
} unit_row;

static const unit_row units[] = {
    {"m", "m metre metres meter meters", 1},
    {"m", "km kilometre kilometres kilometer kilometers", 1e3L},
    {"m", "cm", 1e-2L},
    {"s", "s sec secs second seconds", 1},
    {"s", "ms", 1e-3L},
    {"s", "us µs μs", 1e-6L},
    {"s", "ns", 1e-9L},
    {"s", "min mins minute minutes", 60},
    {"s", "h hr hrs hour hours", 3600},
    {"s", "d day days", 86400},
    {"s", "yr year years", 31536000},
    {"deg", "deg degree degrees °", 1},
    {"K", "K C degC °C", 1},
    {"m/s", "m/s ms-1", 1},
    {"m/s", "cm/s", 1e-2L},
    {"m/s", "mm/s", 1e-3L},
    {"m/s2", "m/s2 ms-2", 1},
    {"m2/s", "m2/s m2s-1 m4/s m4s-1", 1},
    {"1/s", "1/s /s s-1 rad/s", 1},
    {"1/m/s", "1/m/s /m/s 1/(ms) m-1s-1", 1},
    {"1/K", "1/K /K K-1", 1},
    {"kg/g", "kg/g", 1},
    {"kg/m3", "kg/m3 kgm-3", 1},
    {"N/m2", "N/m2 Nm-2 Pa", 1},
    {"B", "B byte bytes", 1},
    {"B", "kB", 1e3L},
    {"B", "MB", 1e6L},
    {"B", "GB", 1e9L},
    {"B", "KiB", 1 << 10},
    {"B", "MiB", 1 << 20},
    {"B", "GiB", 1 << 30},
    {"B/s", "B/s", 1},
    {"B/s", "kB/s", 1e3L},
    {"B/s", "MB/s", 1e6L},
    {"B/s", "GB/s", 1e9L},
    {"B/s", "MiB/s", 1 << 20},
    {"B/s", "GiB/s", 1 << 30},
    {"B/s", "Mbit/s Mbps", 125e3L},
    {"B/s", "Gbit/s Gbps", 125e6L},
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
    *text = after[end - plain];
    return end > plain;
}

// The product is nearly exact in long double. Rounding it to 18 digits makes it exact if it has no
// more digits than that, so it is rounded to a double only once.
static double scaled(const char *number, long double factor) {
    char product[40];
    snprintf(product, sizeof product, "%.17Le", strtold(number, NULL) * factor);
    const double value = strtod(factor == 1 ? number : product, NULL);
    return value == 0 ? 0 : value; // -0 is 0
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
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%.*s",
                     *known ? ", " : "", (int)strcspn(row->spellings, " "), row->spellings);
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
    *value = scaled(number, row->factor);
    return true;
}
