// Whether this binary computes as IEEE 754 says, so that a mistake in the build is not taken for
// bad hardware.
#pragma once

#include "memory/device.h"

// Probes the host and the device. The error, with HC_EXIT_SYSTEM, names each liberty that was taken
// and the flags that cause and cure it. Not collective.
bool hc_check_arithmetic(hc_device *device, hc_error *error);
