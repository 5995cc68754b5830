// Printing within 80 columns.
#include "app/report/report.h"

#include "comm/runtime.h"

#include <ctype.h>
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
    HC_FORMAT(text, format);
    defuse(text);
    for (const char *at = text; *at; label = "") {
        const int length = line_length(at, COLUMNS - INDENT);
        hc_say("  %-*s%.*s\n", INDENT - 2, label, length, at);
        at += length + (at[length] == ' ');
    }
}

void hc_complain(const char *kind, const char *format, ...) {
    char text[2048];
    HC_FORMAT(text, format);
    defuse(text);
    if (hc_world_get()->rank == 0)
        fprintf(stderr, "halocline: %s: %s\n", kind, text);
}
