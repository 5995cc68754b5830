// Where a rank runs, and with whom it shares its cores and its GPU.
#pragma once

#include "comm/runtime.h"
#include "memory/device.h"

#include <sched.h>

// Cores are counted twice: as the system numbers them, and with a core's hardware threads as one.
enum { HC_LOGICAL, HC_PHYSICAL, HC_CORE_KINDS };

typedef struct {
    int rank, node, numa, threads;
    char host[HC_HOST_SIZE];
    uint64_t kernel; // the same for ranks that share hardware, even from different containers
    cpu_set_t cores[HC_CORE_KINDS];     // that the rank runs on
    cpu_set_t permitted[HC_CORE_KINDS]; // that it could be bound to
    int gpu, gpus;                      // its own, or -1; how many the node has
    char bus_id[32];

    // Filled in by hc_compare_berths.
    float share[HC_CORE_KINDS]; // of the cores: one that n ranks may use counts 1 / n
    int idle[HC_CORE_KINDS];    // permitted cores of the node that no rank runs on
    int gpu_users, idle_gpus;   // ranks on its GPU; the node's GPUs without any
} hc_berth;

// Not collective.
hc_berth hc_own_berth(const hc_device *device, const char *sysfs);

// Needs no MPI. The berths are in rank order, and stay so.
void hc_compare_berths(hc_berth *berths, int count);

// Whether the rank has a core for each thread that no other rank runs on, and its GPU to itself.
bool hc_berth_is_private(const hc_berth *berth);
