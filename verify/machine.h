// The description of the machine in a report: what its owner calls it, and what it is made of.
#pragma once

#include "memory/device.h"

#include <jansson.h>

// How much the vendor has changed the code. The last has two spellings.
typedef enum { HC_NO_LABEL, HC_BASE, HC_PORTED, HC_OPTIMISED, HC_OPTIMIZED } hc_machine_label;

// The keys of [machine].
typedef struct {
    char name[128];
    hc_machine_label label;
} hc_machine_settings;

// The field `machine`, which describes the node of rank 0. The other ranks get NULL. `sysfs` may be
// NULL or empty, and `device` is NULL on a rank without one. Collective over the world.
json_t *hc_machine_describe(const hc_machine_settings *settings, const char *sysfs,
                            const hc_device *device);
