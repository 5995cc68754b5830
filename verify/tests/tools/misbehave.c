// A job in which rank 1 goes wrong in the way that the argument names, for test_hangs.py.
#include "comm/collective.h"
#include "comm/runtime.h"
#include "memory/device.h"
#include "memory/timer.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *way = "";

static bool is(const char *name) {
    return strcmp(way, name) == 0;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    while (is("init"))
        sleep(1);
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Abort(MPI_Comm comm, int errorcode) {
    fprintf(stderr, "asking the launcher for status %d\n", errorcode);
    usleep(100000);
    while (is("abort"))
        sleep(1);
    return PMPI_Abort(comm, errorcode);
}

static void on_one_rank(void) {
    if (is("stop"))
        raise(SIGSTOP);
    if (is("kill"))
        raise(SIGKILL);
    if (is("crash"))
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void nap(const void *seconds) {
    sleep(*(const unsigned *)seconds);
}

static void wait_for_kernel(unsigned seconds) {
    hc_device_settings settings = hc_device_defaults();
    settings.backend = HC_BACKEND_EMULATED;
    hc_error error;
    hc_device *device = hc_device_open(&settings, &error);
    hc_emulated_enqueue(device, HC_STREAM_COMPUTE, nap, &seconds, sizeof seconds);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    hc_device_close(device);
}

static void on_all_ranks(void) {
    if (is("fatal"))
        hc_fatal(HC_EXIT_SYSTEM, "out of luck");
    if (is("block") || is("abort")) {
        hc_blocking_begin("a slow write");
        wait_for_kernel(0); // which must leave the outer bracket its name
        sleep(100);
    }
    if (is("device"))
        wait_for_kernel(100);
    if (is("lost")) {
        int nothing;
        MPI_Request request;
        MPI_Irecv(&nothing, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
        hc_wait(1, &request, "a lost message");
    }
}

int main(int argc, char **argv) {
    way = argc > 1 ? argv[1] : "";
    hc_error error;
    const bool started = hc_world_start(&error);
    const hc_world *world = hc_world_get();
    if (!started && world->rank == 0)
        fprintf(stderr, "%s\n", error.text);
    printf("pid %d threads %d\n", (int)getpid(), world->threads);
    fflush(stdout);
    hc_barrier(MPI_COMM_WORLD);
    hc_world_set_timeout(is("") || is("crash") || is("kill") ? 60 : 0.5);
    hc_world_set_step(12);
    hc_timer_start(&(hc_timer){"output"});
    if (world->rank == 1)
        on_one_rank();
    on_all_ranks();
    hc_barrier(MPI_COMM_WORLD);
    hc_world_stop();
    return started ? 0 : (int)error.status;
}
