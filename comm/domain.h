// One rank's place among the ranks that share a grid, and how they talk.
#pragma once

#include "comm/collective.h"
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

// How MPI is asked to move the messages of halos and scatters. See comm/messages/.
typedef enum {
    HC_METHOD_ISEND,
    HC_METHOD_PERSISTENT,
    HC_METHOD_NEIGHBOR,
    HC_METHOD_RMA,
    HC_METHOD_SHARED,
    HC_METHOD_COUNT
} hc_halo_method;

// All zero is valid: no overlap, `isend`, the path chosen for you, persistent buffers, and the real
// network.
typedef struct {
    bool overlap;
    hc_halo_method method;
    hc_gpu_aware gpu_aware;
    hc_buffers buffers;
    hc_reduction reduction;                        // of the solver's sums
    double simulated_bandwidth, simulated_latency; // B/s and s
} hc_comm_settings;

static inline bool hc_link_is_simulated(const hc_comm_settings *settings) {
    return settings->simulated_bandwidth > 0 || settings->simulated_latency > 0;
}

// What this rank has sent, and whether all that it received was what it expected: every message
// carries its sender and step, and every exact sum a count of ranks. Read it between exchanges.
typedef struct {
    int64_t messages, bytes, bytes_off_node; // sent through comm/messages.h
    int64_t checked, mismatches;             // stamps and counts of ranks
    char first_mismatch[240];                // with this rank and its host
} hc_message_counts;

// A simulated slow link, which delays the arrival of what a rank sends. Messages queue for its
// bandwidth, and like real large ones they move only while it is polled.
typedef struct {
    double bandwidth, latency; // B/s, or 0 for no limit; s. With both 0 the link does nothing
    double clock, polled_at;   // s; its own clock stands still unless it is polled
    double free_at;            // by its clock, when the last bytes will have left
} hc_link;

typedef struct {
    MPI_Comm comm; // the domain's own copy
    int rank, ranks;
    hc_device *device;
    hc_comm_settings settings;
    hc_partition partition;
    hc_box place; // this rank's cells, in global indices
    hc_halo_path path;
    const char *path_reason;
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

// As in the key comm.method.
const char *hc_halo_method_name(hc_halo_method method);

// Why the domain's method cannot be handed device pointers, whatever MPI says; or NULL.
const char *hc_obstacle_to_direct_path(const hc_domain *domain);

// gpu_aware.c finds out whether MPI can be handed pointers to device memory.

typedef enum { HC_GPU_SUPPORT_NO, HC_GPU_SUPPORT_YES, HC_GPU_SUPPORT_UNKNOWN } hc_gpu_support;

// What the library says, which is only a hint. Any MPI works with the emulated device.
hc_gpu_support hc_mpi_is_gpu_aware(const hc_device *device);

// The setting that turns GPU support on in this MPI library, such as "MPIR_CVAR_ENABLE_GPU=1".
const char *hc_mpi_gpu_switch(void);

// Call this before MPI gets a device pointer. The report of a crash then names that setting.
void hc_warn_of_device_pointers(void);
