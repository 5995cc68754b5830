// Waits with a deadline. All ranks soon wait for one that is stuck, so a rank at its deadline knows
// only that someone is stuck. It starts a roll call: it pings the next rank, which answers from its
// own wait and pings the next in turn. The rank before the silent one names it and ends the job.
#include "comm/runtime/internal.h"

#include <unistd.h>

enum { TAG_HOST, TAG_PING, TAG_ANSWER, REASON_SIZE = 320 };

static const double SPIN_SECONDS = 200e-6;     // for which a wait keeps its core
static const double PING_CHECK_SECONDS = 0.02; // between two checks for a ping

static struct {
    bool open;
    MPI_Comm comm;
    int previous, next;
    char next_host[HC_HOST_SIZE];
    double checked_at;
} ring;

// A test of one request lets MPI advance them all, so stop at the first that is not complete.
bool hc_test(int count, MPI_Request *requests) {
    int done = 1;
    for (int n = 0; done && n < count; n++)
        if (requests[n] != MPI_REQUEST_NULL)
            MPI_Test(&requests[n], &done, MPI_STATUS_IGNORE);
    return done;
}

static bool has_message(int from, int tag) {
    int found = 0;
    if (ring.open)
        MPI_Iprobe(from, tag, ring.comm, &found, MPI_STATUS_IGNORE);
    return found;
}

static void send_and_forget(const char *text, int bytes, int to, int tag) {
    MPI_Request request;
    MPI_Isend(text, bytes, MPI_CHAR, to, tag, ring.comm, &request);
    MPI_Request_free(&request);
}

// Returns whether the previous rank has pinged this one, and if so gives the reason for the roll
// call.
static bool answer_ping(char *reason) {
    if (!has_message(ring.previous, TAG_PING))
        return false;
    MPI_Recv(reason, REASON_SIZE, MPI_CHAR, ring.previous, TAG_PING, ring.comm, MPI_STATUS_IGNORE);
    send_and_forget("", 0, ring.previous, TAG_ANSWER);
    return true;
}

// A rank whose ping is answered waits on, so that another has time to name a silent rank.
static __attribute__((noreturn)) void call_roll(const char *reason) {
    hc_watchdog_disarm();
    if (!ring.open)
        hc_fatal(HC_EXIT_SYSTEM, "A rank stopped answering during start-up.\n%s", reason);
    char doubt[REASON_SIZE] = "";
    const hc_peer_wait *blocking = hc_last_peer_wait();
    if (blocking)
        snprintf(doubt, sizeof doubt, "\nIt may only be waiting in %s; %s rules that out.",
                 blocking->what, blocking->remedy);
    send_and_forget(reason, REASON_SIZE, ring.next, TAG_PING);
    const double start = hc_awake_time(), ping_timeout = hc_ping_timeout();
    for (char other[REASON_SIZE]; hc_awake_time() < start + 3 * ping_timeout; usleep(1000)) {
        answer_ping(other);
        if (!has_message(ring.next, TAG_ANSWER) && hc_awake_time() > start + ping_timeout)
            hc_world_abort(HC_EXIT_SYSTEM,
                           "rank %d stopped answering, on host %s.\n%s\nLook at that host, or "
                           "raise comm.timeout if the rank was only slow.%s",
                           ring.next, ring.next_host, reason, doubt);
    }
    hc_fatal(HC_EXIT_SYSTEM,
             "A wait passed its deadline, though every rank answers.\n%s\nA link may be down or "
             "slow. Try `halocline diagnose`, or raise comm.timeout.",
             reason);
}

static __attribute__((noreturn)) void give_up(const char *what) {
    char reason[REASON_SIZE] = "", when[40] = "before the first step";
    if (hc_this_world.step >= 0)
        snprintf(when, sizeof when, "at step %lld", (long long)hc_this_world.step);
    snprintf(reason, sizeof reason, "Rank %d waited %g s for %s, %s.", hc_this_world.rank,
             hc_this_world.timeout, what, when);
    call_roll(reason);
}

// What a rank does between two tests of a wait that began at `start`. When ranks share cores, it
// gives up its core, because the rank that it waits for may need that core.
static void keep_waiting(double start, const char *what) {
    const double now = hc_awake_time();
    if (now > start + hc_this_world.timeout)
        give_up(what);
    if (now > ring.checked_at + PING_CHECK_SECONDS) {
        ring.checked_at = now;
        char reason[REASON_SIZE];
        if (answer_ping(reason))
            call_roll(reason);
    }
    if (hc_this_world.crowded || now > start + SPIN_SECONDS)
        sched_yield();
}

void hc_wait_until(bool (*done)(void *context), void *context, const char *what) {
    if (done(context))
        return;
    for (const double start = hc_awake_time(); !done(context);)
        keep_waiting(start, what);
}

typedef struct {
    int count;
    MPI_Request *requests;
} request_list;

static bool are_complete(void *context) {
    const request_list *list = context;
    return hc_test(list->count, list->requests);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_Test writes to them
void hc_wait(int count, MPI_Request *requests, const char *what) {
    hc_wait_until(are_complete, &(request_list){count, requests}, what);
}

void hc_pause(double seconds, bool (*poll)(void *context), void *context) {
    for (const double start = hc_awake_time(); hc_awake_time() < start + seconds;) {
        if (poll)
            poll(context);
        keep_waiting(start, "the simulated link");
    }
}

void hc_roll_call_open(void) {
    const hc_world *world = hc_world_get();
    MPI_Request requests[2];
    MPI_Comm_dup(MPI_COMM_WORLD, &ring.comm);
    ring.next = (world->rank + 1) % world->ranks;
    ring.previous = (world->rank + world->ranks - 1) % world->ranks;
    MPI_Irecv(ring.next_host, HC_HOST_SIZE, MPI_CHAR, ring.next, TAG_HOST, ring.comm, &requests[0]);
    MPI_Isend(world->host, HC_HOST_SIZE, MPI_CHAR, ring.previous, TAG_HOST, ring.comm,
              &requests[1]);
    hc_wait(2, requests, "the next rank's host name");
    ring.open = true;
}

void hc_roll_call_close(void) {
    ring.open = false;
    MPI_Comm_free(&ring.comm);
}
