// What the files of comm/runtime/ share. Each calls only those before it in this list: world.c,
// crash.c, watchdog.c, wait.c, comm/collective.c, stop.c, finalize.c, cgroup.c, topology.c,
// threads.c, start.c, census.c.
#pragma once

#include "comm/runtime.h"

// What hc_world_get returns.
extern hc_world hc_this_world;

// Seconds for which a rank delays a fatal message. Many ranks often have the same message, and the
// first to print it ends the others.
double hc_abort_delay(void);

// hc_fatal for a message that only this rank has: it is printed at once.
void hc_world_abort(hc_status status, const char *format, ...) HC_PRINTF(2, 3)
    __attribute__((noreturn));

// Ends the job at a deadline, after rank 0's last words. If those or MPI hang, an alarm ends it.
void hc_world_give_up(const hc_deadline *deadline) __attribute__((noreturn));

// Between these collective calls, ranks can ping each other.
void hc_roll_call_open(void);
void hc_roll_call_close(void);

// From now on a crash prints the rank, host, phase, step and a backtrace, and then the signal has
// its usual effect.
void hc_crash_report_install(void);

// Starts the thread that holds blocking calls to their deadline. It runs until the process ends.
void hc_watchdog_start(void);

// Stops watching the present blocking call, when the job is about to end with a better message.
void hc_watchdog_disarm(void);

// The last with a remedy that this rank has begun, if any. Others may be within it now.
hc_peer_wait hc_last_peer_wait(void);

// From now on a blocking call has a short deadline, at which the watchdog calls `give_up`.
void hc_watchdog_expect_end(void (*give_up)(void));

// MPI_Finalize, under that deadline.
void hc_finalize(void);

// Keeps SIGUSR1 waiting until hc_stop_signals_catch. Call it before MPI starts.
void hc_stop_signals_hold(void);

// Seconds that a rank has to answer a ping, once a wait has passed its deadline.
double hc_ping_timeout(void);

// The node's hardware, as hwloc finds it. A `cpu` is a hardware thread, by the system's number.
// Loading is collective over one node. GPUs and adapters are found only `with_devices`.
void hc_topology_load(MPI_Comm node, bool with_devices);

// Takes the topology from hwloc's XML instead. If the text is not valid, the topology is unknown.
void hc_topology_import(const char *xml);

// The cpus on which OpenMP may place this rank's threads, and those on which a team of this many
// threads really runs.
cpu_set_t hc_topology_places(void);
cpu_set_t hc_topology_binding(int threads);

// The first cpu of the core that this one is on. If that is unknown, a cpu is its own core.
int hc_topology_core_of(int cpu);

// Fills in the cores, numa, node_gpus, gpu_numa, adapter and what is far, for a rank that runs on
// `cpu` and whose bus_id and visible_gpus are set.
void hc_topology_locate(hc_rank_info *info, int cpu);

// Sets the world's `threads`, `stack_bytes` and `crowded`. By default a node gets no more threads
// than cores. Collective over the ranks of one node, but each rank fails alone.
bool hc_start_threads(MPI_Comm node, hc_world *world, hc_error *error);
