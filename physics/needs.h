// The memory and the messages that a job's ranks will need, worked out without MPI or a device.
#pragma once

#include "physics/job.h"

// Whether the job will keep its fields on a device, as far as that is known without opening one.
bool hc_job_expects_device(const hc_job_settings *settings);

// Bytes of fields on the rank with this box, where its kernels run. `narrowest` is
// hc_partition_narrowest.
double hc_job_bytes(const hc_job_settings *settings, hc_box box, int narrowest, bool on_device);

// Each figure is the greatest of all ranks, as those of the arenas are in a run's report.
typedef struct {
    double fields, buffers; // bytes
    int exchanges;
    hc_exchange_size exchange[HC_MAX_PLANS];
    hc_halo_traffic sent[HC_MAX_PLANS]; // in each of those
} hc_rank_needs;

hc_rank_needs hc_rank_needs_of(const hc_job_settings *settings, const hc_partition *partition,
                               bool on_device);
