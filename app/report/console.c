// Printing within 80 columns, and filling text in from the tree of results.
#include "app/report/report.h"

#include "comm/runtime.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 80, INDENT = 14 };

static int write_failure; // the errno of the first write that failed, or 0

void hc_say(const char *format, ...) {
    if (hc_world_get()->rank > 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout); // a batch log must show how far a job got
    if (ferror(stdout) && !write_failure)
        write_failure = errno;
}

// A reader such as `head` closes its pipe on purpose, and needs no message.
bool hc_all_was_said(void) {
    if (write_failure && write_failure != EPIPE)
        hc_complain("error", "cannot write to standard output: %s", strerror(write_failure));
    return !write_failure;
}

// How much of the text goes on this line: whole words if possible, and whole UTF-8 characters.
// A newline in the text ends the line.
static int line_length(const char *text, int room) {
    const int to_newline = (int)strcspn(text, "\n");
    if (to_newline <= room)
        return to_newline;
    for (int length = room; length > 0; length--)
        if (text[length] == ' ')
            return length;
    while (room > COLUMNS / 2 && (text[room] & 0xc0) == 0x80)
        room--;
    return room;
}

static void hide_control_characters(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) && *text != '\n')
            *text = '?';
}

void hc_say_item(const char *label, const char *format, ...) {
    char text[2048];
    HC_FORMAT(text, format);
    hide_control_characters(text);
    for (const char *at = text; *at; label = "") {
        const int length = line_length(at, COLUMNS - INDENT);
        hc_say("  %-*s%.*s\n", INDENT - 2, label, length, at);
        at += length + (at[length] == ' ' || at[length] == '\n');
    }
}

void hc_complain(const char *kind, const char *format, ...) {
    char text[2048];
    HC_FORMAT(text, format);
    hide_control_characters(text);
    if (hc_world_get()->rank == 0)
        fprintf(stderr, "halocline: %s: %s\n", kind, text);
}

json_t *hc_json_at(const json_t *object, const char *path) {
    char copy[128] = "", *rest = copy;
    hc_append(copy, sizeof copy, "%s", path);
    json_t *value = (json_t *)object;
    for (const char *name; (name = strsep(&rest, "/"));)
        value = json_is_array(value) ? json_array_get(value, strtoul(name, NULL, 10))
                                     : json_object_get(value, name);
    return value;
}

double hc_number_at(const json_t *object, const char *path) {
    const json_t *value = hc_json_at(object, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// A value that is missing or null is left blank.
static void append_value(char *text, size_t size, const json_t *value, const char *style) {
    const int width = (int)strspn(style, "-.0123456789");
    const double number = json_is_number(value) ? json_number_value(value) : NAN;
    char format[32];
    hc_label label = {""};
    if (strcmp(style + width, "time") == 0) {
        label = hc_seconds_text(number);
    } else if (strcmp(style + width, "bytes") == 0) {
        label = hc_bytes_text(number);
    } else if (style[width] && json_is_number(value)) {
        snprintf(format, sizeof format, "%%%s", style);
        hc_append(text, size, format, number);
        return;
    } else if (json_is_integer(value)) {
        snprintf(label.text, sizeof label.text, "%lld", json_integer_value(value));
    }
    snprintf(format, sizeof format, "%%%.*ss", width, style);
    hc_append(text, size, format, json_is_string(value) ? json_string_value(value) : label.text);
}

void hc_show(const json_t *object, const char *label, const char *format, ...) {
    char pattern[512], text[4096] = "";
    HC_FORMAT(pattern, format);
    for (char *rest = pattern; rest;) {
        hc_append(text, sizeof text, "%s", strsep(&rest, "{"));
        char *style = strsep(&rest, "}"), *path = strsep(&style, ":");
        if (path)
            append_value(text, sizeof text, hc_json_at(object, path), style ? style : "");
    }
    if (label)
        hc_say_item(label, "%s", text);
    else {
        hide_control_characters(text);
        hc_say("%s", text);
    }
}

// A spreadsheet runs a cell that starts like a formula, even in quotes. An apostrophe prevents
// that.
void hc_say_cell(const char *words, bool quoted) {
    const char first = words[strspn(words, " \t\r\n")];
    const char *quote = quoted || strpbrk(words, ",\"\r\n") ? "\"" : "";
    hc_say("%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    for (const char *mark; (mark = strchr(words, '"')); words = mark + 1)
        hc_say("%.*s\"\"", (int)(mark - words), words);
    hc_say("%s%s", words, quote);
}
