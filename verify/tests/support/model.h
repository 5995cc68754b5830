// A model for a test, on a device and a domain of its own.
#pragma once

#include "app/settings/settings.h"

// Over the scene's floor, with overlap on, cut as `request` says. Its state is not yet painted.
hc_model *hc_test_model_create(MPI_Comm comm, const hc_model_settings *settings,
                               const hc_device_settings *device, hc_partition_request request,
                               const hc_scene *scene);

void hc_test_model_destroy(hc_model *model);

// A started job of the deck `channel`, with keys that are separated by spaces.
typedef struct {
    hc_settings settings;
    hc_job job;
} hc_test_job;

hc_test_job *hc_test_job_create(MPI_Comm comm, const char *format, ...) HC_PRINTF(2, 3);
void hc_test_job_step(hc_test_job *test, int steps); // and settles
void hc_test_job_destroy(hc_test_job *test);
