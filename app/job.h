// Setting a model up from settings, in timed phases that all commands share.
//
//     hc_job_create(&job, settings, comm, NULL, &error);    device, partition, domain, model
//     ...the halo check may run now, on job.model->plans...
//     hc_job_start(&job, &error);                           the initial state, or a checkpoint's
//
// Calls are collective over the job's communicator, and fail on every rank or none.
#pragma once

#include "app/settings/settings.h"
#include "physics/scene.h"

typedef struct {
    const hc_settings *settings; // they outlive the job
    hc_scene scene;
    hc_device *device;
    hc_domain *domain;
    hc_model *model;
    int64_t wet_cells;                // of the whole grid
    double imbalance, even_imbalance; // max / mean of wet cells, here and with even widths
    double restart_dt;                // of the run that wrote the checkpoint, or 0
} hc_job;

// Makes this rank's GPU current, if it has one. Some MPI transports need that before MPI_Init.
void hc_job_claim_gpu(void);

// `scene` replaces that of the settings, unless it is NULL. hc_job_destroy is due either way.
bool hc_job_create(hc_job *job, const hc_settings *settings, MPI_Comm comm, const hc_scene *scene,
                   hc_error *error);

// Fills the model from the scene, init.file and init.restart. May be called again to start afresh.
bool hc_job_start(hc_job *job, hc_error *error);

void hc_job_destroy(hc_job *job);
