// Printing within 80 columns.
#include "app/report/console.h"

#include "comm/runtime.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { COLUMNS = 80, INDENT = 14 };

void hc_say(const char *format, ...) {
    if (hc_world_get()->rank > 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout); // a batch log must show how far a job got
}

// How much of the text goes on this line: whole words if possible, and whole UTF-8 characters.
static int line_length(const char *text, int room) {
    if ((int)strlen(text) <= room)
        return (int)strlen(text);
    for (int length = room; length > 0; length--)
        if (text[length] == ' ')
            return length;
    while (room > COLUMNS / 2 && (text[room] & 0xc0) == 0x80)
        room--;
    return room;
}

static void defuse(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) && *text != '\n')
            *text = '?';
}

void hc_say_item(const char *label, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    defuse(text);
    for (const char *at = text; *at; label = "") {
        const int length = line_length(at, COLUMNS - INDENT);
        hc_say("  %-*s%.*s\n", INDENT - 2, label, length, at);
        at += length + (at[length] == ' ');
    }
}

void hc_complain(const char *kind, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    defuse(text);
    if (hc_world_get()->rank == 0)
        fprintf(stderr, "halocline: %s: %s\n", kind, text);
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
