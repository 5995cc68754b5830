// Round trips with checked payloads. As in the OSU tests, each way has a buffer of its own.
#include "comm/ping_pong.h"

#include "comm/runtime.h"
#include "grid/maths.h"

#include <stdlib.h>
#include <unistd.h>

enum { EAGER_TESTS = 2000, YIELDS = 8 };
static const double SHORTEST_SLEEP = 50e-6; // s, the slack of Linux's timers
static const char PARTNER[] = "its partner in a ping-pong";

int hc_shifted_partner(int rank, int ranks, int shift, int phase) {
    const int partner = rank / shift % 2 == phase ? rank + shift : rank - shift;
    return partner >= 0 && partner < ranks ? partner : -1;
}

int hc_pair_up(int rank, int ranks, int px, int node_ranks, int partner[HC_MAX_ROUNDS]) {
    const int shifts[HC_MAX_ROUNDS / 2] = {1, px, px - 1, ranks - px, 2, 3, node_ranks, ranks / 2};
    int rounds = 0;
    for (int n = 0; n < HC_MAX_ROUNDS / 2; n++) {
        bool fresh = shifts[n] > 0;
        for (int earlier = 0; earlier < n; earlier++)
            fresh &= shifts[earlier] != shifts[n];
        for (int phase = 0; fresh && phase < 2 && (phase + 1) * shifts[n] < ranks; phase++)
            partner[rounds++] = hc_shifted_partner(rank, ranks, shifts[n], phase);
    }
    return rounds;
}

// The ranks of a round add up to its number. The one that would meet itself meets the last rank
// instead, if the count is even.
int hc_tournament_partner(int rank, int ranks, int round) {
    const int circle = hc_tournament_rounds(ranks);
    if (rank == circle)
        return round * ((circle + 1) / 2) % circle;
    const int partner = (round - rank + circle) % circle;
    return partner != rank ? partner : ranks > circle ? circle : -1;
}

static uint64_t payload(const hc_channel *channel, int sender, size_t word) {
    return hc_hash(channel->seed + ((uint64_t)sender << 32) + word);
}

void hc_channel_open(hc_channel *channel, size_t bytes) {
    if (channel->path == HC_PATH_DIRECT)
        hc_warn_of_device_pointers();
    channel->seed = hc_hash(channel->seed + bytes + 1);
    const int window = hc_imax(channel->window, 1);
    uint64_t *words = hc_allocate(bytes, (size_t)window);
    for (int way = HC_RECEIVE; way >= HC_SEND; way--) {
        hc_messages *m =
            hc_messages_create(HC_MESSAGES_PROBE, channel->domain, channel->device, channel->path);
        strcpy(m->label, PARTNER);
        for (int n = 0; n < window; n++)
            hc_messages_add(m, way, channel->peer, 0, 0, bytes);
        hc_messages_prepare(m);
        for (size_t n = 0; way == HC_SEND && n < m->list[way].bytes / 8; n++)
            words[n] = payload(channel, channel->domain->rank, n);
        hc_messages_copy(m, m->list[way].buffer, words, m->list[way].bytes);
        channel->way[way] = m;
    }
    free(words);
}

bool hc_channel_close(hc_channel *channel) {
    const hc_message_list *in = &channel->way[HC_RECEIVE]->list[HC_RECEIVE];
    uint64_t *words = hc_allocate(in->bytes, 1), wrong = 0;
    hc_messages_copy(channel->way[HC_RECEIVE], words, in->buffer, in->bytes);
    for (size_t n = 0; n < in->bytes / 8; n++)
        wrong |= words[n] ^ payload(channel, channel->peer, n);
    free(words);
    hc_messages_destroy(channel->way[HC_SEND]);
    hc_messages_destroy(channel->way[HC_RECEIVE]);
    return wrong == 0;
}

typedef struct {
    const hc_channel *channel;
    hc_messages *messages;
    int polls; // for these messages
    double slept;
    double polled_at, longest_pause; // polled_at is 0 unless pauses are timed
} poller;

// Linux may answer a yield by running the same rank again, while its partner waits for that core.
// That would pass for a slow link, so after a few yields the rank sleeps. Returns the time of the
// sleep itself, without any wait for the core after it.
static double give_core_up(int polls) {
    if (polls < YIELDS) {
        sched_yield();
        return 0;
    }
    const double start = hc_now();
    usleep(1);
    return fmin(hc_now() - start, SHORTEST_SLEEP);
}

static double busy_seconds(const poller *p) {
    return hc_thread_seconds() + p->slept;
}

static bool poll_once(void *context) {
    poller *p = context;
    const bool arrived = hc_messages_test(p->messages);
    if (p->polled_at > 0) {
        const double now = hc_now();
        p->longest_pause = fmax(p->longest_pause, now - p->polled_at);
        p->polled_at = now;
    }
    if (!arrived && p->channel->crowded)
        p->slept += give_core_up(p->polls);
    p->polls += p->polls < YIELDS;
    return arrived;
}

// A look at the clock costs a good part of a message within a node, so the deadline comes later.
static void complete(poller *p, hc_messages *m) {
    p->messages = m;
    p->polls = 0;
    for (int n = 0; !poll_once(p); n++)
        if (n == EAGER_TESTS)
            hc_wait_until(poll_once, p, PARTNER);
    hc_messages_wait(m);
    hc_messages_finish(m);
}

// The lower rank sends first, and the higher one answers.
static void round_trip(poller *p) {
    hc_messages *out = p->channel->way[HC_SEND], *in = p->channel->way[HC_RECEIVE];
    const bool answers = p->channel->domain->rank > p->channel->peer;
    hc_messages_start(in);
    hc_messages_start(out);
    if (answers)
        complete(p, in);
    hc_messages_send(out);
    complete(p, out);
    if (!answers)
        complete(p, in);
}

static void begin_exchange(const hc_channel *channel) {
    hc_messages_start(channel->way[HC_RECEIVE]);
    hc_messages_start(channel->way[HC_SEND]);
    hc_messages_send(channel->way[HC_SEND]);
}

static void end_exchange(poller *p, const hc_channel *channel) {
    complete(p, channel->way[HC_RECEIVE]);
    complete(p, channel->way[HC_SEND]);
}

void hc_channel_exchange(const hc_channel *channel) {
    begin_exchange(channel);
    end_exchange(&(poller){channel}, channel);
}

// The times are not part of what is measured, so they take no path and no simulated link.
static hc_one_way_time agree_on(const hc_channel *channel, hc_one_way_time mine) {
    hc_one_way_time theirs;
    const hc_message in = {
        .peer = channel->peer, .tag = HC_TAG_PROBE_TIMES, .bytes = sizeof mine, .address = &theirs};
    hc_message out = in;
    out.address = &mine;
    MPI_Request requests[2];
    hc_isend_post(channel->domain->comm, HC_RECEIVE, in, &requests[0]);
    hc_isend_post(channel->domain->comm, HC_SEND, out, &requests[1]);
    for (int n = 0; n < EAGER_TESTS && !hc_test(2, requests); n++)
        if (channel->crowded)
            give_core_up(n);
    hc_wait(2, requests, PARTNER);
    return (hc_one_way_time){fmax(mine.wall, theirs.wall), fmin(mine.busy, theirs.busy)};
}

hc_one_way_time hc_ping_pong(const hc_channel *channel, int trips) {
    agree_on(channel, (hc_one_way_time){0}); // so that both start together
    poller p = {channel};
    const double start_busy = busy_seconds(&p), start = hc_now();
    for (int trip = 0; trip < trips; trip++)
        round_trip(&p);
    const double legs = (channel->peer == channel->domain->rank ? 1.0 : 2.0) * trips;
    return agree_on(channel, (hc_one_way_time){(hc_now() - start) / legs,
                                               (busy_seconds(&p) - start_busy) / legs});
}

// Both ends see the same times, and so take the same turns without being told.
hc_one_way_time hc_ping_pong_for(const hc_channel *channel, double seconds) {
    double spent = 2 * hc_ping_pong(channel, 1).wall, wall = 0, busy = INFINITY;
    int batches = 0;
    for (int trips = 1; spent < seconds || batches == 0;) {
        const hc_one_way_time batch = hc_ping_pong(channel, trips);
        const double took = 2 * trips * batch.wall;
        spent += took;
        if (took < seconds / 16 && trips < 1 << 20) {
            trips *= 2;
            continue;
        }
        batches++;
        wall += batch.wall;
        busy = fmin(busy, batch.busy);
    }
    return (hc_one_way_time){wall / batches, busy};
}

// Returns the seconds one way. The load goes first at both ends, so that MPI matches it first.
static double time_trip(poller *p, const hc_channel *load) {
    if (load)
        begin_exchange(load);
    const double start = hc_now();
    round_trip(p);
    const double one_way = (hc_now() - start) / 2;
    if (load)
        end_exchange(p, load);
    return one_way;
}

// Returns the time of all. A first trip is left out, since it also waits for the other end to
// begin.
static hc_one_way_time time_batch(poller *p, const hc_channel *load, int count, hc_trips *trips) {
    const bool leads = p->channel->domain->rank < p->channel->peer;
    p->polled_at = hc_now();
    time_trip(p, load);
    const double start_busy = busy_seconds(p), start = hc_now();
    for (int trip = 0; trip < count; trip++)
        trips->one_way[trips->count++] = time_trip(p, load);
    return agree_on(p->channel,
                    (hc_one_way_time){leads ? hc_now() - start : 0, busy_seconds(p) - start_busy});
}

void hc_time_trips(const hc_channel *channel, const hc_channel *load, double seconds,
                   hc_trips *trips) {
    enum { LARGEST_BATCH = 32, ENOUGH_FOR_A_TAIL = 100 };
    const double longest = load ? seconds : fmax(seconds, 0.1); // s
    poller p = {channel};
    hc_one_way_time total = agree_on(channel, (hc_one_way_time){0});
    double slowest = 0; // batch
    trips->count = 0;
    for (int batch = load ? 1 : LARGEST_BATCH / 4; batch > 0;) {
        const hc_one_way_time time = time_batch(&p, load, batch, trips);
        total = (hc_one_way_time){total.wall + time.wall, total.busy + time.busy};
        slowest = fmax(slowest, time.wall);
        // One slow trip among hundreds is under the 99th percentile, so it does not end the test.
        const bool done = trips->count <= ENOUGH_FOR_A_TAIL ? total.wall > longest
                                                            : total.wall - slowest > seconds;
        batch = done ? 0 : hc_imin(hc_imin(2 * batch, LARGEST_BATCH), HC_MOST_TRIPS - trips->count);
    }
    trips->whole = (hc_one_way_time){total.wall / trips->count, total.busy / trips->count};
    trips->longest_pause = agree_on(channel, (hc_one_way_time){p.longest_pause}).wall;
}
