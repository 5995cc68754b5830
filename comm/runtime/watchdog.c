// Ends the job when a call that cannot poll, such as MPI_Init or collective HDF5, does not return.
// The same thread notices when the process has been suspended.
#include "comm/runtime/internal.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHECK_EVERY_US = 200000, MAX_DEPTH = 8, END_SECONDS = 20 };

static const double LONGEST_GAP = 1; // s between two readings of the clock while the process runs

static struct {
    pthread_mutex_t lock;
    double last_read; // by hc_now, or 0 without a watchdog
    double suspended; // s in all
} awake = {PTHREAD_MUTEX_INITIALIZER};

// The watchdog reads this clock several times a second, so a long gap means that no thread ran.
// That finds SIGSTOP and a frozen control group alike, neither of which a process can catch.
double hc_awake_time(void) {
    pthread_mutex_lock(&awake.lock);
    const double now = hc_now();
    if (awake.last_read > 0) {
        if (now > awake.last_read + LONGEST_GAP)
            awake.suspended += now - awake.last_read;
        awake.last_read = now;
    }
    const double time = now - awake.suspended;
    pthread_mutex_unlock(&awake.lock);
    return time;
}

// The main thread writes these, under the lock.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int depth; // of nested blocking calls
    double since;
    const char *what[MAX_DEPTH]; // from the outermost in
    void (*give_up)(void);       // set once all work is done
} call;

void hc_blocking_begin(const char *what) {
    pthread_mutex_lock(&lock);
    call.what[call.depth++ % MAX_DEPTH] = what;
    call.since = hc_awake_time();
    pthread_mutex_unlock(&lock);
}

static const hc_peer_wait *_Atomic peer_wait;

void hc_peer_wait_begin(const hc_peer_wait *wait) {
    peer_wait = wait;
    hc_blocking_begin(wait->what);
}

const hc_peer_wait *hc_last_peer_wait(void) {
    return peer_wait;
}

static bool waits_for_peers(void) {
    return call.depth > 0 && peer_wait &&
           call.what[(call.depth - 1) % MAX_DEPTH] == peer_wait->what;
}

void hc_blocking_end(void) {
    pthread_mutex_lock(&lock);
    call.depth--;
    call.since = hc_awake_time();
    pthread_mutex_unlock(&lock);
}

void hc_watchdog_disarm(void) {
    pthread_mutex_lock(&lock);
    call.depth = 0;
    pthread_mutex_unlock(&lock);
}

void hc_watchdog_expect_end(void (*give_up)(void)) {
    pthread_mutex_lock(&lock);
    call.give_up = give_up;
    pthread_mutex_unlock(&lock);
}

static void exit_on_alarm(int unused) {
    (void)unused;
    _exit(HC_EXIT_SYSTEM);
}

static void exit_after(double seconds) {
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, exit_on_alarm);
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm((unsigned)ceil(seconds));
}

// Only MPI_Abort tells the launcher the job's status: if a rank merely exits, MPICH's sometimes
// returns 1 or 9. MPI promises nothing for a call from this thread, so that call has a deadline
// too.
static void abort_on_timeout(void) {
    const hc_world *world = hc_world_get();
    char step[32] = "";
    if (world->step >= 0)
        snprintf(step, sizeof step, ", at step %lld", (long long)world->step);
    exit_after(1 + hc_ping_timeout());
    if (waits_for_peers())
        hc_world_abort(HC_EXIT_SYSTEM,
                       "Rank %d waited over %g s for %s%s.\nSome rank or link is stuck. With "
                       "%s, a stuck rank is named.",
                       world->rank, world->timeout, peer_wait->what, step, peer_wait->remedy);
    hc_world_abort(HC_EXIT_SYSTEM,
                   "rank %d stopped answering, on host %s.\nIt has spent over %g s in %s%s.\n"
                   "That call may itself be waiting for a disk, a device or another rank.",
                   world->rank, world->host, world->timeout,
                   call.what[(call.depth - 1) % MAX_DEPTH], step);
}

// The watchdog leaves time for a roll call (see wait.c), which can name the rank that is stuck.
static void *watch(void *unused) {
    for (;; usleep(CHECK_EVERY_US)) {
        pthread_mutex_lock(&lock);
        const double now = hc_awake_time(), spent = call.depth > 0 ? now - call.since : 0;
        if (call.give_up && spent > fmin(hc_this_world.timeout, END_SECONDS))
            call.give_up();
        const double grace = (waits_for_peers() ? 6 : 3) * hc_ping_timeout() + hc_abort_delay();
        if (spent > hc_this_world.timeout + grace)
            abort_on_timeout();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void hc_watchdog_start(void) {
    const char *seconds = getenv("HALOCLINE_STARTUP_TIMEOUT");
    hc_world_set_timeout(seconds ? strtod(seconds, NULL) : 0);
    awake.last_read = hc_now();
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); // the thread inherits this, and takes no signals
    if (pthread_create(&thread, NULL, watch, NULL) != 0 || pthread_detach(thread) != 0)
        hc_fatal(HC_EXIT_SYSTEM, "Cannot start the watchdog thread. Check `ulimit -u -n`.");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
