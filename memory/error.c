// Formats errors, and ends the process on those that are fatal.
#include "memory/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void (*fatal_handler)(hc_status status, const char *message);

bool hc_fail(hc_error *error, hc_status status, const char *format, ...) {
    char text[sizeof error->text]; // so that the old text may be one of the arguments
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(error->text, sizeof error->text, "%s", text);
    error->status = status;
    return false;
}

void hc_fatal(hc_status status, const char *format, ...) {
    hc_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.text, sizeof error.text, format, arguments);
    va_end(arguments);
    if (fatal_handler)
        fatal_handler(status, error.text);
    fflush(stdout);
    fprintf(stderr, "halocline: %s\n", error.text);
    _Exit((int)status);
}

void hc_on_fatal(void (*handler)(hc_status status, const char *message)) {
    fatal_handler = handler;
}
