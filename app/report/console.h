// Text for people. Only the world's rank 0 prints.
#pragma once

#include "memory/error.h"

void hc_say(const char *format, ...) HC_PRINTF(1, 2);

// "  label   text", with the text folded to fit 80 columns.
void hc_say_item(const char *label, const char *format, ...) HC_PRINTF(2, 3);

// A "warning" or an "error", on standard error. It is not folded, so that grep finds a phrase.
void hc_complain(const char *kind, const char *format, ...) HC_PRINTF(2, 3);

// A short text, returned by value so that it can be an argument of printf: hc_bytes_text(n).text
typedef struct {
    char text[32];
} hc_label;

hc_label hc_bytes_text(double bytes);     // such as "1.5 GiB"
hc_label hc_seconds_text(double seconds); // such as "12 ms" or "3.5 d"
