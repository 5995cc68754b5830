// One rank's place among the ranks that share a grid, and how they talk.
#pragma once

#include "comm/messages/link.h"
#include "grid/partition.h"
#include "memory/device.h"
#include "memory/timer.h"

#include <mpi.h>

typedef enum { HC_AWARE_AUTO, HC_AWARE_ON, HC_AWARE_OFF } hc_gpu_aware;
typedef enum { HC_BUFFERS_PERSISTENT, HC_BUFFERS_PER_EXCHANGE } hc_buffers;

typedef enum {
    HC_PATH_HOST,   // fields are in host memory
    HC_PATH_STAGED, // messages pass through pinned host buffers
    HC_PATH_DIRECT, // MPI is handed device pointers
} hc_halo_path;

// All zero is valid: no overlap, the path chosen for you, persistent buffers, the real network.
typedef struct {
    bool overlap;
    hc_gpu_aware gpu_aware;
    hc_buffers buffers;
    double simulated_bandwidth, simulated_latency; // B/s and s
} hc_comm_settings;

// What this rank has sent, and whether all that it received was what it expected: every message
// carries its sender and step, and every exact sum a count of ranks. Read it between exchanges.
typedef struct {
    int64_t messages, bytes, bytes_off_node; // sent through comm/messages.h
    int64_t checked, mismatches;             // stamps and counts of ranks
    char first_mismatch[240];                // with this rank and its host
} hc_message_counts;

typedef struct {
    MPI_Comm comm; // the domain's own duplicate
    int rank, ranks;
    hc_device *device;
    hc_comm_settings settings;
    hc_partition partition;
    hc_box place; // this rank's cells, in global indices
    hc_halo_path path;
    char path_reason[160];
    int64_t step;                // of the model, for messages' stamps and for reports of a hang
    int plans;                   // made so far; each takes its tags from this count
    struct hc_scatter *scatters; // those that exist, newest first, for the halo check
    hc_link link;
    hc_message_counts counts;
    bool off_node[3][3]; // whether the neighbour at [dy + 1][dx + 1] is on another node
} hc_domain;

// The parts of a step that communication takes. Wrapping is a copy from a rank to itself.
extern hc_timer hc_halo_wrap_timer, hc_halo_pack_timer, hc_halo_post_timer, hc_halo_wait_timer,
    hc_halo_unpack_timer, hc_reduce_timer, hc_device_wait_timer;

// Collective, and fails on every rank or none. Takes over the partition, even when it fails.
hc_domain *hc_domain_create(MPI_Comm comm, hc_device *device, hc_partition partition,
                            const hc_comm_settings *settings, hc_error *error);
void hc_domain_destroy(hc_domain *domain);

// Counts one check in `counts`, and keeps the description of the first that fails.
void hc_domain_count_check(hc_domain *domain, bool ok, const char *format, ...) HC_PRINTF(3, 4);

// "host", "staged" or "direct".
const char *hc_halo_path_name(hc_halo_path path);
