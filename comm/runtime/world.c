// Starts and stops MPI, and turns a fatal error on one rank into the end of the job.
#include "comm/runtime.h"

#include "comm/collective.h"
#include "comm/runtime/cores.h"
#include "comm/runtime/watchdog.h"
#include "memory/device.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Under SimGrid all ranks share one process, and with it their threads and signals.
#ifdef SMPI_H
enum { OWN_PROCESS = 0 };
#else
enum { OWN_PROCESS = 1 };
#endif

// Each launcher's variables for the job's size and for a process's rank.
static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                           {"PMI_SIZE", "PMI_RANK"}};

HC_TIMER(hc_mpi_start_timer, "MPI", &hc_setup_timer, 10);

static hc_world world = {.ranks = 1, .node_ranks = 1, .nodes = 1, .threads = 1};

const hc_world *hc_world_get(void) {
    return &world;
}

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static bool has_job_to_abort(void) {
    int finalized = 0;
    return world.ranks > 1 && MPI_Finalized(&finalized) == MPI_SUCCESS && !finalized;
}

void hc_world_abort(hc_status status, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (ftrylockfile(stdout) == 0) { // the watchdog must not wait for the main thread
        fflush(stdout);
        funlockfile(stdout);
    }
    fprintf(stderr, "halocline: %s\n", message);
    if (has_job_to_abort()) {
        usleep(100000); // a launcher that is told to abort drops what it has not yet forwarded
        MPI_Abort(MPI_COMM_WORLD, (int)status);
    }
    _exit((int)status);
}

static void end_job(hc_status status, const char *message) {
    usleep((useconds_t)(1e6 * hc_watchdog_turn()));
    if (world.ranks > 1)
        hc_world_abort(status, "%s\n(Reported by rank %d, on host %s.)", message, world.rank,
                       world.host);
    hc_world_abort(status, "%s", message);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void on_mpi_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(*code, text, &length);
    hc_fatal(HC_EXIT_SYSTEM, "MPI failed: %s", text);
}

static void catch_errors(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_mpi_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    hc_on_fatal(end_job);
    hc_device_watch_with(hc_blocking_begin, hc_blocking_end);
    if (OWN_PROCESS)
        hc_crash_report_install();
}

static void survey_node(void) {
    MPI_Comm node = hc_split_by_node(MPI_COMM_WORLD);
    MPI_Comm_rank(node, &world.node_rank);
    MPI_Comm_size(node, &world.node_ranks);
    world.node = world.rank;
    hc_broadcast(node, &world.node, sizeof world.node, 0);
    const hc_core_share share = hc_core_share_of(node);
    world.threads = share.threads;
    world.crowded = share.crowded;
    MPI_Comm_free(&node);
    world.nodes = world.node_rank == 0;
    hc_allreduce(MPI_COMM_WORLD, &world.nodes, 1, MPI_INT, MPI_SUM);
}

// Another MPI's launcher starts n jobs of one rank, and each would run the whole problem.
static bool check_launcher(hc_error *error) {
    for (size_t n = 0; world.ranks == 1 && n < sizeof launchers / sizeof *launchers; n++) {
        const int started = number_in(launchers[n][0]);
        if (started <= 1)
            continue;
        world.rank = number_in(launchers[n][1]);
        if (world.rank > 0)
            sleep(1); // the launcher ends the first process as soon as another fails
        return hc_fail(error, HC_EXIT_INPUT,
                       "The launcher started %d processes (%s), but MPI sees one rank.\n"
                       "Use the mpiexec of the MPI library that halocline was built with.",
                       started, launchers[n][0]);
    }
    return true;
}

bool hc_world_start(hc_error *error) {
    gethostname(world.host, sizeof world.host - 1);
    world.rank = number_in(launchers[0][1]) + number_in(launchers[1][1]); // until MPI says
    if (OWN_PROCESS)
        hc_watchdog_start();
    hc_blocking_begin("the start of MPI");
    int provided, length;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    char host[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(host, &length);
    snprintf(world.host, sizeof world.host, "%.*s", HC_HOST_SIZE - 1, host);
    catch_errors();
    hc_roll_call_open();
    hc_blocking_end();
    survey_node();
    if (provided < MPI_THREAD_FUNNELED)
        world.threads = 1;
    return check_launcher(error);
}

void hc_world_stop(void) {
    hc_barrier(MPI_COMM_WORLD);
    hc_blocking_begin("the end of MPI");
    hc_roll_call_close();
    MPI_Finalize();
    hc_blocking_end();
    if (OWN_PROCESS)
        hc_watchdog_stop();
}
