// Starts MPI, runs one check, and gives its verdict.
#include "docs/course/checks/harness.h"

#include "comm/collective.h"
#include "comm/runtime.h"

#include <stdarg.h>
#include <stdio.h>

static bool failed;

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (hc_world_get()->rank == 0)
        vprintf(format, arguments);
    va_end(arguments);
}

void require(bool holds, const char *claim, ...) {
    char text[160];
    va_list arguments;
    va_start(arguments, claim);
    vsnprintf(text, sizeof text, claim, arguments);
    va_end(arguments);
    int everywhere = holds;
    hc_allreduce(MPI_COMM_WORLD, &everywhere, 1, MPI_INT, MPI_LAND);
    say("  %s  %s\n", everywhere ? "pass" : "FAIL", text);
    failed |= !everywhere;
}

const char *const schedule_names[SCHEDULES] = {"lazy:", "eager:", "mixed:"};

hc_device *open_device(hc_backend backend, schedule when) {
    hc_device_settings settings = hc_device_defaults();
    settings.backend = backend;
    settings.schedule = when == EAGER ? HC_SCHEDULE_EAGER : HC_SCHEDULE_LAZY;
    hc_error error;
    hc_device *device = hc_device_open(&settings, &error);
    if (!device)
        hc_fatal(error.status, "%s", error.text);
    return device;
}

hc_partition partition_grid(int nx, int ny, int ranks, int px) {
    const hc_shape shape = {.nx = nx, .ny = ny, .periodic = HC_PERIODIC_XY};
    hc_partition partition;
    hc_error error;
    if (!hc_partition_create(&partition, &shape, ranks, 3, &(hc_partition_request){.px = px},
                             &error))
        hc_fatal(error.status, "%s", error.text);
    return partition;
}

void send_and_receive(const void *send, int to, void *receive, int from, size_t bytes) {
    MPI_Request requests[2];
    MPI_Irecv(receive, (int)bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(send, (int)bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests[1]);
    hc_wait(2, requests, "the exercise's message");
}

int main(void) {
    hc_error error;
    if (!hc_world_start(&error))
        hc_fatal(error.status, "%s", error.text);
    hc_world_set_timeout(30);
    check();
    say("verdict: %s\n", failed ? "fail" : "pass");
    fflush(stdout); // a launcher may end all ranks as soon as one has failed
    hc_world_stop();
    return failed ? HC_EXIT_CHECK : HC_EXIT_PASS;
}
