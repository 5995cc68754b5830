// Starting and stopping MPI, waiting with a deadline, and what the ranks know of the job.
#pragma once

#include "comm/domain.h"

#include <sched.h>

enum { HC_HOST_SIZE = 64 };

typedef struct {
    int rank, ranks;
    int node_rank, node_ranks, nodes;
    int threads; // as granted, of OMP_NUM_THREADS or else this rank's share of its node's cores
    size_t stack_bytes; // that every thread has left for a kernel
    char host[HC_HOST_SIZE];
    int node;               // names the node: the lowest rank on it
    bool crowded;           // this rank has more threads than cores of its own
    _Atomic double timeout; // seconds that a wait may take
    _Atomic int64_t step; // of the model, for the report of a hang or a crash; -1 before the first
    const char *stopped_by; // the signal's name, once hc_carry_on has failed; else NULL
} hc_world;

extern hc_timer hc_mpi_start_timer;

// Starts MPI and the threads, and makes hc_fatal end the whole job. Fails, on every rank, if the
// launcher belongs to another MPI; `rank` is then the launcher's, so that only one process reports
// it. Call hc_world_stop in either case; it is collective.
bool hc_world_start(hc_error *error);
void hc_world_stop(void);

// The status that the process is about to exit with. It holds even if MPI then fails to stop.
void hc_world_set_status(hc_status status);

const hc_world *hc_world_get(void);
void hc_world_set_step(int64_t step);

// Seconds that any wait may take from now on. Until then it is 900, or the value of the environment
// variable HALOCLINE_STARTUP_TIMEOUT.
void hc_world_set_timeout(double seconds);

// Why a deadline ends the job.
typedef struct {
    int rank; // that stopped answering, or -1 if nothing shows which
    char host[HC_HOST_SIZE];
    bool certain; // a third host was still heard, so the fault is not at the accuser's end
    char message[900];
} hc_deadline;

// Rank 0 calls this before a deadline ends the job, if it learns of that. It may be called from
// another thread, while the main thread is stuck. NULL removes it.
void hc_on_deadline(void (*handler)(const hc_deadline *deadline));

// Like hc_now, but it stands still while the process is suspended. Deadlines go by this clock.
double hc_awake_time(void);

// From now on SIGTERM, SIGUSR1 and SIGINT only ask the command to stop. Without MPI, this does
// nothing.
void hc_stop_signals_catch(void);

// Fails with HC_EXIT_SYSTEM once any rank has had such a signal. Collective over the world.
bool hc_carry_on(hc_error *error);

// Whether this rank has had such a signal. Not collective.
bool hc_stop_was_signalled(void);

// What the job's control group allows its ranks on this node. Either may be infinite.
typedef struct {
    double bytes, cores;
} hc_job_limits;

hc_job_limits hc_cgroup_limits(void);

// Put these around a call that blocks without polling, such as a read of a file. If it is still
// running at the deadline, the job ends with exit status 3. Pairs may nest, and `what` is not
// copied. Waits for the device are watched already.
void hc_blocking_begin(const char *what);
void hc_blocking_end(void);

// hc_blocking_begin for a call that waits for other ranks. A rank that is stuck there is most
// likely not at fault, so it blames nobody, and gives any rank that knows more the time to speak
// first. The texts are not copied.
typedef struct {
    const char *what;   // such as "a blocking reduction"
    const char *remedy; // the setting that avoids the call, or NULL
} hc_peer_wait;

void hc_peer_wait_begin(const hc_peer_wait *wait);

// Makes a failed call on a window end the job as one on a communicator does.
void hc_window_report_errors(MPI_Win window);

// Lets MPI make progress, and tells whether all the requests are complete. Never blocks.
bool hc_test(int count, MPI_Request *requests);

// MPI_Waitall with the deadline of hc_world_set_timeout. Past it the job ends with exit status 3.
// `what` completes "waited for", as in "a reduction".
void hc_wait(int count, MPI_Request *requests, const char *what);

// The same for any condition, which `done` tests without blocking.
void hc_wait_until(bool (*done)(void *context), void *context, const char *what);

// Lets this much time pass, and meanwhile keeps calling `poll`, unless that is NULL.
void hc_pause(double seconds, bool (*poll)(void *context), void *context);

// Adds a likely cause to the report of a crash. The text is not copied.
void hc_crash_report_hint(const char *text);

// The census: where each rank of the job runs, and with whom it shares its cores and its GPU.

// Cores are counted twice: as the system numbers them, and with a core's hardware threads as one.
enum { HC_LOGICAL, HC_PHYSICAL, HC_CORE_KINDS };

typedef struct {
    int rank, node, numa, threads; // numa is -1 if unknown
    char host[HC_HOST_SIZE];
    uint64_t boot_id; // the same for ranks that share hardware, even from different containers
    cpu_set_t cores[HC_CORE_KINDS];     // that the rank runs on
    cpu_set_t permitted[HC_CORE_KINDS]; // that it could be bound to
    char core_list[256];                // its logical cores, such as "0-3,8"

    hc_backend backend; // HC_BACKEND_AUTO for a rank without a domain
    hc_halo_path path;
    int gpu, visible_gpus; // its own, or -1; how many its runtime shows it
    int node_gpus;         // how many the node has
    char bus_id[32], driver[64];
    int gpu_numa; // the NUMA node nearest to its GPU, or -1
    // The network adapter nearest to its GPU, or else to its cores. It is empty if unknown, and in
    // a job on the CPUs of one node.
    char adapter[32];
    bool far_from_gpu, far_from_adapter; // none of its cores is among those nearest to the device
    bool may_be_near_gpu;                // it could be bound to one that is

    // These follow from the other ranks on the same hardware.
    float share[HC_CORE_KINDS]; // of the cores: one that n ranks may use counts 1 / n
    int idle[HC_CORE_KINDS];    // permitted cores of the node that no rank runs on
    int gpu_users, idle_gpus;   // ranks on its GPU; the node's GPUs without any
} hc_rank_info;

typedef struct {
    int ranks;
    hc_rank_info *rank; // in rank order; NULL except on rank 0
    int gpus;           // in use; known on rank 0
    int gpu_sharers;    // ranks with a GPU, less the GPUs in use; known on rank 0
    bool crowded;       // somewhere, threads outnumber cores; known on every rank
    hc_rank_info own;   // this rank's, without what follows from the other ranks
} hc_census;

// The first call gathers the census, and is collective over the world. `domain` gives this rank's
// device and halo path, and may be NULL. Later calls return the same census, whatever `domain` is.
const hc_census *hc_census_take(const hc_domain *domain);

// The part of hc_census_take that needs no MPI: fills in, once, what follows from comparing ranks.
void hc_census_compare(hc_census *census);

// Fails with HC_EXIT_SYSTEM, naming the hosts, if ranks differ in back end or halo path. A node
// whose GPUs are dead falls back to its CPUs, gives the right bits, and slows the whole job.
// Collective over the world.
bool hc_check_same_backend(const hc_census *census, hc_error *error);

// Whether the rank has a core for each thread that no other rank runs on, and its GPU to itself.
bool hc_rank_shares_nothing(const hc_rank_info *rank);
