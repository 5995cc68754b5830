// What a file says of itself: its kind, the version of its format, and the model that it fits.
#pragma once

#include "app/files/hdf.h"

enum { HC_FORMAT_VERSION = 1, HC_STAMP_BYTES = 1024 };

// All that fixes the meaning of the arrays, as lines of "name = value".
void hc_stamp_grid(const hc_model_settings *settings, char text[HC_STAMP_BYTES]);

// `kind` is "output" or "checkpoint". Collective.
void hc_stamp_write(const hc_hdf *file, const char *kind, const hc_model_settings *settings,
                    const char *settings_text);

// Refuses a file of another kind, a newer format or another grid.
bool hc_stamp_check(const hc_hdf *file, const char *kind, const hc_model_settings *settings,
                    hc_error *error);
