// Exit statuses, errors that a caller reports, and errors that end the job.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define HC_PRINTF(text, first) __attribute__((format(printf, text, first)))

// Within such a function, prints its arguments into the array `text`.
#define HC_FORMAT(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

typedef enum {
    HC_EXIT_PASS = 0,
    HC_EXIT_CHECK = 1,  // a check failed or the model blew up
    HC_EXIT_INPUT = 2,  // bad input, refused before any work
    HC_EXIT_SYSTEM = 3, // memory, file, device or deadline
} hc_status;

// What went wrong and what to do about it. A function that takes one returns false or NULL when it
// has filled it in, and prints nothing, so that the caller can print it once for all ranks.
typedef struct {
    hc_status status;
    char text[1024];
} hc_error;

// Fills in `error` and returns false, for `return hc_fail(error, ...)`.
bool hc_fail(hc_error *error, hc_status status, const char *format, ...) HC_PRINTF(3, 4);

// Ends the whole job from one rank, for faults that the other ranks cannot know of.
void hc_fatal(hc_status status, const char *format, ...) HC_PRINTF(2, 3) __attribute__((noreturn));

// Replaces the default handler, which prints the message and exits. A handler does not return.
void hc_on_fatal(void (*handler)(hc_status status, const char *message));
