// Formats errors, and ends the process on those that are fatal.
#include "memory/error.h"

#include <stdlib.h>

static void (*fatal_handler)(hc_status status, const char *message);

bool hc_fail(hc_error *error, hc_status status, const char *format, ...) {
    char text[sizeof error->text]; // so that the old text may be one of the arguments
    HC_FORMAT(text, format);
    snprintf(error->text, sizeof error->text, "%s", text);
    error->status = status;
    return false;
}

void hc_fatal(hc_status status, const char *format, ...) {
    hc_error error;
    HC_FORMAT(error.text, format);
    if (fatal_handler)
        fatal_handler(status, error.text);
    fflush(stdout);
    fprintf(stderr, "halocline: %s\n", error.text);
    _Exit((int)status);
}

void hc_on_fatal(void (*handler)(hc_status status, const char *message)) {
    fatal_handler = handler;
}
