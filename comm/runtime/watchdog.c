// Ends the job when a call that cannot poll, such as MPI_Init or collective HDF5, does not return.
#include "comm/runtime/watchdog.h"

#include "comm/runtime.h"
#include "memory/timer.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STARTUP_SECONDS = 900, LOOK_EVERY_MS = 200, NAMED_BRACKETS = 8 };

static _Atomic double timeout = STARTUP_SECONDS;

// The main thread writes these, under the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int depth; // of nested brackets
    double since;
    const char *what[NAMED_BRACKETS]; // from the outermost in
} call;

static pthread_t thread;
static int stop_pipe[2] = {-1, -1};

void hc_world_set_timeout(double seconds) {
    timeout = seconds > 0 ? seconds : STARTUP_SECONDS;
}

double hc_watchdog_timeout(void) {
    return timeout;
}

double hc_watchdog_grace(void) {
    return fmin(fmax(timeout / 4, 1), 10);
}

double hc_watchdog_turn(void) {
    return 0.4 * fmin(hc_world_get()->rank, 2 + hc_world_get()->rank % 4);
}

void hc_blocking_begin(const char *what) {
    pthread_mutex_lock(&lock);
    call.what[call.depth++ % NAMED_BRACKETS] = what;
    call.since = hc_now();
    pthread_mutex_unlock(&lock);
}

void hc_blocking_end(void) {
    pthread_mutex_lock(&lock);
    call.depth--;
    call.since = hc_now();
    pthread_mutex_unlock(&lock);
}

void hc_watchdog_disarm(void) {
    pthread_mutex_lock(&lock);
    call.depth = 0;
    pthread_mutex_unlock(&lock);
}

static void leave(int unused) {
    (void)unused;
    _exit(HC_EXIT_SYSTEM);
}

static void leave_after(double seconds) {
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, leave);
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm((unsigned)ceil(seconds));
}

// Only MPI_Abort tells the launcher the job's status: if a rank merely exits, MPICH's sometimes
// returns 1 or 9. MPI promises nothing for a call from this thread, so that call has a deadline
// too.
static void abort_on_timeout(void) {
    const hc_world *world = hc_world_get();
    char step[32] = "";
    if (hc_wait_step() >= 0)
        snprintf(step, sizeof step, ", at step %lld", (long long)hc_wait_step());
    leave_after(1 + hc_watchdog_grace());
    hc_world_abort(HC_EXIT_SYSTEM,
                   "rank %d stopped answering, on host %s.\nIt has spent over %g s in %s%s.\n"
                   "That call may itself be waiting for a disk, a device or another rank.",
                   world->rank, world->host, (double)timeout,
                   call.what[(call.depth - 1) % NAMED_BRACKETS], step);
}

// It leaves time for a roll call first, since that can tell who is waiting for whom.
static void *watch(void *unused) {
    struct pollfd stop = {stop_pipe[0], POLLIN, 0};
    while (poll(&stop, 1, LOOK_EVERY_MS) <= 0) {
        pthread_mutex_lock(&lock);
        if (call.depth > 0 &&
            hc_now() > call.since + timeout + 3 * hc_watchdog_grace() + hc_watchdog_turn())
            abort_on_timeout();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void hc_watchdog_start(void) {
    const char *seconds = getenv("HALOCLINE_STARTUP_TIMEOUT");
    hc_world_set_timeout(seconds ? strtod(seconds, NULL) : 0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); // the thread inherits this, and takes no signals
    if (pipe(stop_pipe) != 0 || pthread_create(&thread, NULL, watch, NULL) != 0)
        hc_fatal(HC_EXIT_SYSTEM, "Cannot start the watchdog thread. Check `ulimit -u -n`.");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void hc_watchdog_stop(void) {
    if (write(stop_pipe[1], "", 1) != 1)
        return;
    pthread_join(thread, NULL);
    close(stop_pipe[0]);
    close(stop_pipe[1]);
}
