// Whether a model fits in memory, found out before any of it is allocated.
#pragma once

#include "app/settings/settings.h"

// Bytes of fields on the rank with this box, where its kernels run. Needs no MPI.
double hc_field_need(const hc_settings *settings, hc_box box, int narrowest, bool on_device);

// Compares the fields with plan.memory, and with the nodes' memory or their control group's limit.
// The error, with HC_EXIT_SYSTEM, says how many nodes would do. A GPU's memory is left to its
// arena, which is told what to expect. Collective.
bool hc_check_capacity(MPI_Comm comm, const hc_settings *settings, const hc_partition *partition,
                       hc_device *device, hc_error *error);
