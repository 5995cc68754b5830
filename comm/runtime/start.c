// Starts and stops MPI, and turns a fatal error on one rank into the end of the job.
#include "comm/collective.h"
#include "comm/runtime/internal.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// Under SimGrid all ranks share one process, and with it their threads and signals.
#ifdef SMPI_H
enum { OWN_PROCESS = 0 };
#else
enum { OWN_PROCESS = 1 };
#endif

// Each launcher's variables for the job's size and for a process's rank. Slurm comes last, because
// an mpiexec may itself have been started by srun.
typedef struct {
    const char *size, *rank;
} launcher;

static const launcher launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                     {"PMI_SIZE", "PMI_RANK"},
                                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
enum { SLURM = 2 };

HC_TIMER(hc_mpi_start_timer, "MPI", &hc_setup_timer, 10);

static hc_world *const world = &hc_this_world;

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static void end_job(hc_status status, const char *message) {
    usleep((useconds_t)(1e6 * hc_abort_delay()));
    if (world->ranks > 1)
        hc_world_abort(status, "%s\n(Reported by rank %d, on host %s.)", message, world->rank,
                       world->host);
    hc_world_abort(status, "%s", message);
}

static void fail_in_mpi(int code) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    hc_fatal(HC_EXIT_SYSTEM, "MPI failed: %s", text);
}

// NOLINTBEGIN(readability-non-const-parameter): MPI fixes the signatures
static void on_mpi_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    fail_in_mpi(*code);
}

static void on_window_error(MPI_Win *window, int *code, ...) {
    (void)window;
    fail_in_mpi(*code);
}
// NOLINTEND(readability-non-const-parameter)

void hc_window_report_errors(MPI_Win window) {
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(on_window_error, &handler);
    MPI_Win_set_errhandler(window, handler);
    MPI_Errhandler_free(&handler);
}

static void install_error_handlers(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_mpi_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    hc_on_fatal(end_job);
    hc_device_watch_with(hc_blocking_begin, hc_blocking_end);
    if (OWN_PROCESS)
        hc_crash_report_install();
}

static bool find_node_and_threads(hc_error *error) {
    MPI_Comm node = hc_split_by_node(MPI_COMM_WORLD);
    world->node_rank = hc_rank_in(node);
    world->node_ranks = hc_size_of(node);
    world->node = world->rank;
    hc_broadcast(node, &world->node, sizeof world->node, 0);
    hc_topology_load(node, false);
    const bool ok = hc_start_threads(node, world, error);
    hc_comm_free(&node);
    world->nodes = (int)hc_total_over(MPI_COMM_WORLD, world->node_rank == 0);
    return hc_agree(MPI_COMM_WORLD, ok, error);
}

// The one that started this process. If none did, its variables are not set and count as 0.
static const launcher *find_launcher(void) {
    const launcher *found = launchers;
    while (found < &launchers[SLURM] && !getenv(found->size))
        found++;
    return found;
}

// A launcher that cannot talk to this MPI starts n jobs of one rank. Each would run the whole
// problem, and all would write the same files.
static bool check_launcher(const launcher *by, hc_error *error) {
    const int started = number_in(by->size);
    if (world->ranks > 1 || started <= 1)
        return true;
    world->rank = number_in(by->rank);
    if (world->rank > 0)
        sleep(1); // the launcher ends the first process as soon as another fails
    return hc_fail(error, HC_EXIT_INPUT,
                   "The launcher started %d processes (%s), but MPI sees one rank.\n"
                   "%s the mpiexec of the MPI library that halocline was built with.",
                   started, by->size,
                   getenv(launchers[SLURM].size)
                       ? "Give srun the --mpi that this MPI needs (see `srun --mpi=list`), or use"
                       : "Use");
}

bool hc_world_start(hc_error *error) {
    const launcher *by = find_launcher();
    gethostname(world->host, sizeof world->host - 1);
    world->rank = number_in(by->rank); // a first guess
    if (OWN_PROCESS) {
        hc_watchdog_start();
        hc_stop_signals_hold();
    }
    hc_peer_wait_begin(&(hc_peer_wait){"the start of MPI"});
    int provided, length;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world->ranks);
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(host, &length);
    snprintf(world->host, sizeof world->host, "%.*s", HC_HOST_SIZE - 1, host);
    install_error_handlers();
    hc_roll_call_open();
    hc_blocking_end();
    return find_node_and_threads(error) && check_launcher(by, error);
}

void hc_world_stop(void) {
    hc_barrier(MPI_COMM_WORLD);
    hc_finalize();
    hc_world_set_timeout(INFINITY);
}
