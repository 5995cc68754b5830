// Builds what a model stands on, and takes it down with the model.
#include "verify/tests/support/model.h"

#include "app/generated.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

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

hc_test_job *hc_test_job_create(MPI_Comm comm, const char *format, ...) {
    char text[1024], *keys[32];
    HC_FORMAT(text, format);
    int count = 0;
    for (char *key = strtok(text, " "); key; key = strtok(NULL, " "))
        keys[count++] = key;
    hc_test_job *test = hc_allocate(1, sizeof *test);
    const hc_embedded_file *deck = hc_embedded_find("channel", ".ini");
    hc_error error;
    if (!hc_settings_parse(&test->settings, "channel", deck->bytes, deck->size, count, keys,
                           &error))
        fail_msg("%s", error.text);
    test->job = (hc_job){.settings = &test->settings.job,
                         .scene = hc_built_in_scene(&test->settings.job.model)};
    if (!hc_job_create(&test->job, comm, &error) || !hc_job_start(&test->job, &error))
        fail_msg("%s", error.text);
    return test;
}

void hc_test_job_step(hc_test_job *test, int steps) {
    hc_error error;
    for (int n = 0; n < steps; n++)
        assert_true(hc_model_step(test->job.model, &error));
    hc_model_settle(test->job.model);
}

void hc_test_job_destroy(hc_test_job *test) {
    hc_job_destroy(&test->job);
    free(test);
}
