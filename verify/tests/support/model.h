// A model for a test, on a device and a domain of its own.
#pragma once

#include "physics/scene.h"

// Over the scene's floor, with overlap on, cut as `request` says. Its state is not yet painted.
hc_model *hc_test_model_create(MPI_Comm comm, const hc_model_settings *settings,
                               const hc_device_settings *device, hc_partition_request request,
                               const hc_scene *scene);

void hc_test_model_destroy(hc_model *model);
