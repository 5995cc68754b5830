// The node's hardware, as hwloc finds it. A `cpu` is a hardware thread, by the system's number.
#pragma once

#include "comm/census.h"

// Collective over the ranks of one node. GPUs and adapters are found only `with_devices`.
void hc_topology_load(MPI_Comm node, bool with_devices);

// Takes the topology from hwloc's XML instead. If the text is not valid, the topology is unknown.
void hc_topology_import(const char *xml);

// The cpus that the calling thread is bound to.
cpu_set_t hc_topology_binding(void);

// The first cpu of the core that this one is on. If that is unknown, a cpu is its own core.
int hc_topology_core_of(int cpu);

// Fills in numa, node_gpus, gpu_numa and adapter, for a rank that runs on `cpu` and whose bus_id
// and visible_gpus are set.
void hc_topology_locate(hc_rank_info *info, int cpu);
