// Numbers as people write them: 1e-4, 1.0d-4, 5 km, 2 h, 64 MiB.
#pragma once

#include "memory/error.h"

// Gives the double nearest to the number in `unit`, which is "" for a pure number. A number with
// another unit is first converted to 18 decimal digits, so 0.7 km has the bits of 700.
bool hc_number_parse(const char *text, const char *unit, double *value, hc_error *error);
