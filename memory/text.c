// Appends and reads text, and writes sizes and times in the unit that suits them.
#include "memory/text.h"

#include <math.h>
#include <string.h>

void hc_append(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

hc_line hc_first_line(const char *path) {
    hc_line line = {""};
    FILE *file = fopen(path, "r");
    if (file && !fgets(line.text, sizeof line.text, file))
        *line.text = '\0';
    if (file)
        fclose(file);
    return line;
}

typedef struct {
    const char *name;
    double size;
} unit;

// `units` grow, and end with a NULL name.
static hc_label in_units(double value, const unit *units) {
    while (units[1].name && value >= units[1].size)
        units++;
    const double number = value / units->size;
    hc_label label = {"-"};
    if (isfinite(value))
        snprintf(label.text, sizeof label.text,
                 number >= 999.5 && number < 1e6 ? "%.0f %s" : "%.3g %s", number,
                 value == 0 && units->size < 1 ? "s" : units->name);
    return label;
}

hc_label hc_bytes_text(double bytes) {
    static const unit units[] = {{"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                                 {"TiB", 0x1p40}, {"PiB", 0x1p50}, {NULL, 0}};
    return in_units(bytes, units);
}

hc_label hc_seconds_text(double seconds) {
    static const unit units[] = {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60},
                                 {"h", 3600},  {"d", 86400}, {NULL, 0}};
    return in_units(seconds, units);
}
