// A job: a model with its device and its domain, built from settings on any communicator.
//
//     hc_job job = {.settings = &settings, .scene = hc_built_in_scene(&settings.model)};
//     hc_job_create(&job, comm, &error);    device, partition, domain, model
//     ...the halo check goes here, since it clears the fields...
//     hc_job_start(&job, &error);           the initial state, or a checkpoint's
//
// Calls are collective over the job's communicator, and fail on every rank or none.
#pragma once

#include "physics/scene.h"

typedef struct {
    hc_model_settings model;
    hc_device_settings device; // hc_job_create fills in `threads` and `node_rank`
    hc_comm_settings comm;
    hc_partition_request partition;
    int64_t memory_limit; // bytes a rank, or 0
    bool keeps_start;     // the caller will keep a copy of the initial state
} hc_job_settings;

// Files that give the sea floor and the first state in place of a scene. app/files/ implements
// this, so that the model itself needs no HDF5.
typedef struct hc_state_files hc_state_files;
struct hc_state_files {
    bool (*open)(hc_state_files *files, MPI_Comm comm, const hc_model_settings *settings,
                 hc_error *error);

    // The sea floor under each rank's box of global cells, [ny][nx], for the caller to free.
    double *(*depth)(hc_state_files *files, hc_box box, hc_error *error);

    // Fills the model and starts or resumes it.
    bool (*start)(hc_state_files *files, hc_model *model, hc_error *error);

    // Writes the checkpoint that the next `open` will read.
    bool (*save)(hc_state_files *files, hc_model *model, hc_error *error);

    void (*close)(hc_state_files *files); // harmless if they are not open
};

// The most on any rank over the mean of all ranks: 1 is a perfect balance.
typedef struct {
    double wet_cells, work;
    double most_work; // not divided by the mean; see grid/load.h
} hc_imbalance;

typedef struct {
    // The caller sets these three. They outlive the job.
    const hc_job_settings *settings;
    hc_scene scene;
    hc_state_files *files; // or NULL

    hc_device *device;
    hc_domain *domain;
    hc_model *model;
    int64_t wet_cells;                      // of the whole grid
    hc_imbalance imbalance, even_imbalance; // here, and with even widths
} hc_job;

// Makes this rank's GPU current, if it has one and the back end may use it. Some MPI transports
// need that before MPI_Init.
void hc_job_claim_gpu(hc_backend backend);

// hc_job_destroy is due even after a failure, and leaves the job ready to be created again.
bool hc_job_create(hc_job *job, MPI_Comm comm, hc_error *error);
bool hc_job_start(hc_job *job, hc_error *error);
void hc_job_destroy(hc_job *job);

static inline int64_t hc_cell_count(const hc_model_settings *settings) {
    return (int64_t)settings->shape.nx * settings->shape.ny * settings->shape.nz;
}

// The bytes of its node's memory that the job may use.
double hc_node_memory(void);

// The memory that each rank has for its fields: its share of its GPU's, or else of what the job may
// use of its node's. Where ranks differ, it is the least.
typedef struct {
    double bytes;
    bool on_device; // the fields are laid out for a GPU
} hc_rank_memory;

// The first takes a created job. The second opens a device only to ask. Both are collective over
// the world.
hc_rank_memory hc_job_rank_memory(const hc_job *job);
bool hc_find_rank_memory(const hc_job_settings *settings, hc_rank_memory *memory, hc_error *error);
