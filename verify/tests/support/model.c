// Builds what a model stands on, and takes it down with the model.
#include "verify/tests/support/model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

hc_model *hc_test_model_create(MPI_Comm comm, const hc_model_settings *settings,
                               const hc_device_settings *device, hc_partition_request request,
                               const hc_scene *scene) {
    hc_error error;
    hc_partition partition;
    int ranks;
    MPI_Comm_size(comm, &ranks);
    assert_true(
        hc_partition_create(&partition, &settings->shape, ranks, HC_MAX_RIM, &request, &error));
    hc_domain *domain = hc_domain_create(comm, hc_device_open(device, &error), partition,
                                         &(hc_comm_settings){.overlap = true}, &error);
    double *depth = hc_scene_sample(scene, &settings->shape, HC_DEPTH, 0, domain->place, 0);
    int *wet_levels = hc_allocate(hc_box_cells(domain->place), sizeof *wet_levels);
    for (int64_t n = 0; n < hc_box_cells(domain->place); n++)
        wet_levels[n] = hc_shape_wet_levels(&settings->shape, depth[n]);
    hc_model *model = hc_model_create(settings, domain, wet_levels);
    free(wet_levels);
    free(depth);
    return model;
}

void hc_test_model_destroy(hc_model *model) {
    hc_domain *domain = model->domain;
    hc_device *device = model->device;
    hc_model_destroy(model);
    hc_domain_destroy(domain);
    hc_device_close(device);
}
