// Ends the job when a call that cannot poll, such as MPI_Init or collective HDF5, does not return.
// The same thread notices when the process has been suspended.
#include "comm/runtime/internal.h"
#include "memory/text.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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
    struct {
        hc_peer_wait wait;
        bool for_peers;
    } nested[MAX_DEPTH]; // from the outermost in
    hc_peer_wait last_avoidable;
    void (*give_up)(void); // set once all work is done
} call;

static void begin(hc_peer_wait wait, bool for_peers) {
    pthread_mutex_lock(&lock);
    call.nested[call.depth % MAX_DEPTH].wait = wait;
    call.nested[call.depth++ % MAX_DEPTH].for_peers = for_peers;
    call.last_avoidable = wait.remedy ? wait : call.last_avoidable;
    call.since = hc_awake_time();
    pthread_mutex_unlock(&lock);
}

void hc_blocking_begin(const char *what) {
    begin((hc_peer_wait){what}, false);
}

void hc_peer_wait_begin(const hc_peer_wait *wait) {
    begin(*wait, true);
}

hc_peer_wait hc_last_peer_wait(void) {
    return call.last_avoidable;
}

static bool waits_for_peers(void) {
    return call.depth > 0 && call.nested[(call.depth - 1) % MAX_DEPTH].for_peers;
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

static void abort_on_timeout(void) {
    const hc_world *world = hc_world_get();
    const hc_peer_wait wait = call.nested[(call.depth - 1) % MAX_DEPTH].wait;
    char step[32] = "";
    if (world->step >= 0)
        snprintf(step, sizeof step, ", at step %lld", (long long)world->step);
    hc_deadline deadline = {.rank = waits_for_peers() ? -1 : world->rank};
    char *message = deadline.message;
    if (waits_for_peers()) {
        hc_append(message, sizeof deadline.message,
                  "The job waited over %g s for %s%s.\nSome rank, link or disk is stuck, "
                  "and nothing shows which.",
                  world->timeout, wait.what, step);
        if (wait.remedy)
            hc_append(message, sizeof deadline.message, " With %s, a stuck rank is named.",
                      wait.remedy);
    } else {
        memcpy(deadline.host, world->host, sizeof deadline.host);
        hc_append(message, sizeof deadline.message,
                  "rank %d stopped answering, on host %s.\nIt has spent over %g s in %s%s.\n"
                  "That call may itself be waiting for a disk or a device.",
                  world->rank, world->host, world->timeout, wait.what, step);
    }
    hc_world_give_up(&deadline);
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
