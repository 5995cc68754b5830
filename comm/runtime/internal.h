// What the files of comm/runtime/ share. Each calls only those before it in this list: world.c,
// crash.c, watchdog.c, wait.c, comm/collective.c, topology.c, cores.c, start.c, census.c.
#pragma once

#include "comm/census.h"

// What hc_world_get returns. Only hc_world_start writes it.
extern hc_world hc_this_world;

// Seconds for which a rank delays a fatal message. Many ranks often have the same message, and the
// first to print it ends the others.
double hc_abort_delay(void);

// Starts the thread that holds blocking calls to their deadline. It runs until the process ends.
void hc_watchdog_start(void);

// Stops watching the present blocking call, when the job is about to end with a better message.
void hc_watchdog_disarm(void);

// Seconds that a wait may take, and seconds that a rank then has to answer a ping.
double hc_wait_timeout(void);
double hc_ping_timeout(void);

// The node's hardware, as hwloc finds it. A `cpu` is a hardware thread, by the system's number.
// Loading is collective over one node. GPUs and adapters are found only `with_devices`.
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

// Sets the world's `threads` and `crowded`. Collective over the ranks of one node.
void hc_choose_threads(MPI_Comm node, hc_world *world);

// Of CPU_SETSIZE entries, sets 1 for each core that this process may run on.
void hc_mark_cores(int *allowed);

// The cores that this process could be bound to.
cpu_set_t hc_permitted_cores(void);
