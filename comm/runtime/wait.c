// Waits with a deadline. All ranks soon wait for one that is stuck, so a rank at its deadline knows
// only that someone is stuck. It starts a roll call: it pings the next rank, which answers from its
// own wait and pings the next in turn. The rank before the silent one names it, and tells rank
// 0, which writes the report and ends the job.
#include "comm/runtime/internal.h"
#include "memory/text.h"

#include <string.h>
#include <unistd.h>

enum { TAG_HOST, TAG_PING, TAG_ANSWER, TAG_VERDICT, REASON_SIZE = 320 };

static const double SPIN_SECONDS = 200e-6;     // for which a wait keeps its core
static const double PING_CHECK_SECONDS = 0.02; // between two checks for a ping

static struct {
    bool open;
    MPI_Comm comm;
    int next;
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

static void send_and_forget(const void *data, int bytes, int to, int tag) {
    MPI_Request request;
    MPI_Isend(data, bytes, MPI_BYTE, to, tag, ring.comm, &request);
    MPI_Request_free(&request);
}

// Returns whether a rank has pinged this one, and if so gives the reason for the roll call.
static bool answer_ping(char *reason) {
    hc_deadline verdict;
    MPI_Status ping;
    if (hc_this_world.rank == 0 && has_message(MPI_ANY_SOURCE, TAG_VERDICT)) {
        MPI_Recv(&verdict, sizeof verdict, MPI_BYTE, MPI_ANY_SOURCE, TAG_VERDICT, ring.comm,
                 MPI_STATUS_IGNORE);
        hc_world_give_up(&verdict);
    }
    if (!has_message(MPI_ANY_SOURCE, TAG_PING))
        return false;
    MPI_Recv(reason, REASON_SIZE, MPI_BYTE, MPI_ANY_SOURCE, TAG_PING, ring.comm, &ping);
    send_and_forget("", 0, ping.MPI_SOURCE, TAG_ANSWER);
    return true;
}

static void answer_pings_for(double seconds) {
    char reason[REASON_SIZE];
    for (const double end = hc_awake_time() + seconds; hc_awake_time() < end; usleep(1000))
        answer_ping(reason);
}

// If rank 0 does not end the job soon, it is stuck or out of reach, and this rank does.
static __attribute__((noreturn)) void pass_verdict(const hc_deadline *verdict) {
    if (ring.open && hc_this_world.rank > 0 && verdict->rank != 0) {
        send_and_forget(verdict, sizeof *verdict, 0, TAG_VERDICT);
        answer_pings_for(2 * hc_ping_timeout());
    }
    hc_world_give_up(verdict);
}

// A rank whose own cable is out hears no answer either. So it also pings a rank on a third host:
// the one before the first of its own. Returns -1 if the job has too few hosts.
static int choose_witness(void) {
    const hc_world *world = hc_world_get();
    const int witness = (world->node + world->ranks - 1) % world->ranks;
    return world->nodes >= 3 && witness != ring.next ? witness : -1;
}

static __attribute__((noreturn)) void name_next_rank(const char *reason, bool witnessed) {
    const hc_peer_wait blocking = hc_last_peer_wait();
    hc_deadline verdict = {.rank = ring.next, .certain = witnessed && !blocking.what};
    memcpy(verdict.host, ring.next_host, sizeof verdict.host);
    hc_append(verdict.message, sizeof verdict.message,
              "rank %d stopped answering, on host %s.\n%s\nLook at that host, or raise "
              "comm.timeout if the rank was only slow.",
              ring.next, ring.next_host, reason);
    if (blocking.what)
        hc_append(verdict.message, sizeof verdict.message,
                  "\nIt may only be waiting in %s; %s rules that out.", blocking.what,
                  blocking.remedy);
    pass_verdict(&verdict);
}

static __attribute__((noreturn)) void name_nobody(const char *finding, const char *reason) {
    hc_deadline verdict = {.rank = -1};
    hc_append(
        verdict.message, sizeof verdict.message,
        "%s\n%s\nA link may be down or slow. Try `halocline diagnose`, or raise comm.timeout.",
        finding, reason);
    answer_pings_for(hc_abort_delay());
    pass_verdict(&verdict);
}

// A rank that can name nobody waits on, so that another has time to name a silent rank.
static __attribute__((noreturn)) void call_roll(const char *reason) {
    hc_watchdog_disarm();
    if (!ring.open)
        name_nobody("A rank stopped answering during start-up, and nothing shows which.", reason);
    const int witness = choose_witness();
    send_and_forget(reason, REASON_SIZE, ring.next, TAG_PING);
    if (witness >= 0)
        send_and_forget(reason, REASON_SIZE, witness, TAG_PING);
    answer_pings_for(hc_ping_timeout());
    const bool answered = has_message(ring.next, TAG_ANSWER);
    if (!answered && (witness < 0 || has_message(witness, TAG_ANSWER)))
        name_next_rank(reason, witness >= 0);
    answer_pings_for(3 * hc_ping_timeout());
    name_nobody(answered ? "A wait passed its deadline, though every rank answers."
                         : "Several ranks stopped answering, and nothing shows which is at fault.",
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
    const int previous = (world->rank + world->ranks - 1) % world->ranks;
    MPI_Irecv(ring.next_host, HC_HOST_SIZE, MPI_CHAR, ring.next, TAG_HOST, ring.comm, &requests[0]);
    MPI_Isend(world->host, HC_HOST_SIZE, MPI_CHAR, previous, TAG_HOST, ring.comm, &requests[1]);
    hc_wait(2, requests, "the next rank's host name");
    ring.open = true;
}

void hc_roll_call_close(void) {
    ring.open = false;
    MPI_Comm_free(&ring.comm);
}
