// Small pieces of text.
#pragma once

#include "memory/error.h"

// Adds to the text in a buffer of `size` bytes, as much as fits.
void hc_append(char *text, size_t size, const char *format, ...) HC_PRINTF(3, 4);

// The first line of a small file, such as one of sysfs. It is empty if the file cannot be read.
typedef struct {
    char text[128];
} hc_line;

hc_line hc_first_line(const char *path);

// A short text, returned by value so that it can be an argument of printf: hc_bytes_text(n).text
typedef struct {
    char text[32];
} hc_label;

hc_label hc_bytes_text(double bytes);     // such as "1.5 GiB"
hc_label hc_seconds_text(double seconds); // such as "12 ms" or "3.5 d"
