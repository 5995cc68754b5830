// Setting a model up from settings, in timed phases that all commands share.
//
//     hc_job_create(&job, settings, comm, NULL, &error);    device, partition, domain, model
//     hc_job_check_halos(&job, &checks);                    only now: it clears the fields
//     hc_job_start(&job, &error);                           the initial state, or a checkpoint's
//
// Calls are collective over the job's communicator, and fail on every rank or none.
#pragma once

#include "app/files/checkpoint.h"
#include "app/files/initial.h"
#include "app/settings/settings.h"
#include "physics/scene.h"
#include "verify/checks.h"

typedef struct {
    const hc_settings *settings; // they outlive the job
    hc_scene scene;
    hc_device *device;
    hc_domain *domain;
    hc_model *model;
    int64_t wet_cells;                // of the whole grid
    double imbalance, even_imbalance; // max / mean of wet cells, here and with even widths
    hc_initial *initial;              // init.file and init.restart, or NULL
    hc_checkpoint *checkpoint;

    // Kept by hc_advance.
    bool warm;                                // it has taken a step
    int64_t step_allocations[HC_SPACE_COUNT]; // from the system, in later steps
} hc_job;

// Makes this rank's GPU current, if it has one. Some MPI transports need that before MPI_Init.
void hc_job_claim_gpu(void);

// `scene` replaces that of the settings, unless it is NULL. hc_job_destroy is due either way.
bool hc_job_create(hc_job *job, const hc_settings *settings, MPI_Comm comm, const hc_scene *scene,
                   hc_error *error);

// Adds the check "halos", of every exchange that a step makes. False if it failed.
bool hc_job_check_halos(hc_job *job, hc_checks *checks);

// Fills the model from the scene, init.file and init.restart. Due once.
bool hc_job_start(hc_job *job, hc_error *error);

// Adds the check "messages", of the stamps on all that the ranks have received so far.
void hc_job_check_messages(const hc_job *job, hc_checks *checks);

// Lets go of init.file and init.restart, which a checkpoint may be about to replace.
void hc_job_close_files(hc_job *job);

void hc_job_destroy(hc_job *job);
