// Waits that end. One stuck rank soon has all the others waiting, so a rank at its deadline knows
// only that someone is stuck. It starts a roll call: it pings the next rank, which answers from its
// own wait and pings the next in turn. The rank before the silent one names it and ends the job.
#include "comm/runtime.h"

#include "comm/runtime/watchdog.h"
#include "memory/timer.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { TAG_HOST, TAG_PING, TAG_ANSWER, COMPLAINT_SIZE = 320 };

static const double SPINNING = 200e-6;   // s that a wait keeps the core to itself
static const double LISTEN_EVERY = 0.02; // s between looks for a ping

static struct {
    bool open;
    MPI_Comm comm;
    int previous, next;
    char next_host[HC_HOST_SIZE];
    double listened_at;
} ring;

static _Atomic int64_t noted_step = -1;

void hc_wait_note_step(int64_t step) {
    noted_step = step;
}

int64_t hc_wait_step(void) {
    return noted_step;
}

// Testing one request drives them all, so there is no need to look beyond the first that is open.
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

static void post(const char *text, int bytes, int to, int tag) {
    MPI_Request request;
    MPI_Isend(text, bytes, MPI_CHAR, to, tag, ring.comm, &request);
    MPI_Request_free(&request);
}

// Returns whether the previous rank has pinged this one, and if so with what complaint.
static bool answer_ping(char *complaint) {
    if (!has_message(ring.previous, TAG_PING))
        return false;
    MPI_Recv(complaint, COMPLAINT_SIZE, MPI_CHAR, ring.previous, TAG_PING, ring.comm,
             MPI_STATUS_IGNORE);
    post("", 0, ring.previous, TAG_ANSWER);
    return true;
}

// If all ranks answer, each outlasts the time that another needs to name a silent one.
static __attribute__((noreturn)) void call_roll(const char *complaint) {
    hc_watchdog_disarm();
    if (!ring.open)
        hc_fatal(HC_EXIT_SYSTEM, "A rank stopped answering during start-up.\n%s", complaint);
    post(complaint, COMPLAINT_SIZE, ring.next, TAG_PING);
    const double start = hc_now(), grace = hc_watchdog_grace();
    for (char other[COMPLAINT_SIZE]; hc_now() < start + 3 * grace; usleep(1000)) {
        answer_ping(other);
        if (!has_message(ring.next, TAG_ANSWER) && hc_now() > start + grace)
            hc_world_abort(HC_EXIT_SYSTEM,
                           "rank %d stopped answering, on host %s.\n%s\nLook at that host, or "
                           "raise comm.timeout if the rank was only slow.",
                           ring.next, ring.next_host, complaint);
    }
    hc_fatal(HC_EXIT_SYSTEM,
             "A wait passed its deadline, though every rank answers.\n%s\nA link may be down or "
             "slow. Try `halocline diagnose`, or raise comm.timeout.",
             complaint);
}

// What a waiting rank does between two tests. When ranks share cores, spinning would only keep the
// awaited rank from running.
static void idle(double start, double now) {
    if (now > ring.listened_at + LISTEN_EVERY) {
        ring.listened_at = now;
        char complaint[COMPLAINT_SIZE];
        if (answer_ping(complaint))
            call_roll(complaint);
    }
    if (hc_world_get()->crowded || now > start + SPINNING)
        sched_yield();
}

static __attribute__((noreturn)) void give_up(const char *what) {
    char complaint[COMPLAINT_SIZE] = "", when[40] = "before the first step";
    if (noted_step >= 0)
        snprintf(when, sizeof when, "at step %lld", (long long)noted_step);
    snprintf(complaint, sizeof complaint, "Rank %d waited %g s for %s, %s.", hc_world_get()->rank,
             hc_watchdog_timeout(), what, when);
    call_roll(complaint);
}

void hc_wait(int count, MPI_Request *requests, const char *what) {
    if (hc_test(count, requests))
        return;
    for (const double start = hc_now(); !hc_test(count, requests);) {
        const double now = hc_now();
        if (now > start + hc_watchdog_timeout())
            give_up(what);
        idle(start, now);
    }
}

void hc_pause(double seconds, int count, MPI_Request *requests) {
    const double start = hc_now();
    while (hc_now() < start + seconds) {
        const double now = hc_now();
        if (now > start + hc_watchdog_timeout())
            give_up("the simulated link");
        hc_test(count, requests);
        idle(start, now);
    }
}

// With no other rank to notice, the watchdog does.
void hc_hang(const char *where) {
    hc_blocking_begin(where);
    for (;;)
        sleep(1);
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
