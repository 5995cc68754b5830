// Round trips with checked payloads. As in the OSU tests, each way has a buffer of its own.
#include "comm/ping_pong.h"

#include "comm/runtime.h"
#include "grid/maths.h"

#include <stdlib.h>

enum { EAGER_TESTS = 2000 };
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

static uint64_t payload(const hc_channel *channel, int sender, size_t word) {
    return hc_hash(channel->seed + ((uint64_t)sender << 32) + word);
}

void hc_channel_open(hc_channel *channel, size_t bytes) {
    if (channel->path == HC_PATH_DIRECT)
        hc_warn_of_device_pointers();
    channel->seed = hc_hash(channel->seed + bytes + 1);
    uint64_t *words = hc_allocate(bytes, 1);
    for (int way = HC_RECEIVE; way >= HC_SEND; way--) {
        hc_messages *m =
            hc_messages_create(HC_MESSAGES_PROBE, channel->domain, channel->device, channel->path);
        strcpy(m->label, PARTNER);
        hc_messages_add(m, way, channel->peer, 0, 0, bytes);
        hc_messages_prepare(m);
        for (size_t n = 0; way == HC_SEND && n < bytes / 8; n++)
            words[n] = payload(channel, channel->domain->rank, n);
        hc_messages_copy(m, m->list[way].buffer, words, bytes);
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

// A look at the clock costs a good part of a message within a node, so the deadline comes later.
static void complete(const hc_channel *channel, hc_messages *m) {
    for (int n = 0; n < EAGER_TESTS && !hc_messages_test(m); n++)
        if (channel->crowded)
            sched_yield();
    hc_messages_wait(m);
    hc_messages_finish(m);
}

// The lower rank sends first, and the higher one answers.
static void round_trip(const hc_channel *channel) {
    hc_messages *out = channel->way[HC_SEND], *in = channel->way[HC_RECEIVE];
    const bool answers = channel->domain->rank > channel->peer;
    hc_messages_start(in);
    hc_messages_start(out);
    if (answers)
        complete(channel, in);
    hc_messages_send(out);
    complete(channel, out);
    if (!answers)
        complete(channel, in);
}

// The times are not part of what is measured, so they take no path and no simulated link.
static hc_one_way_time swap_times(const hc_channel *channel, hc_one_way_time mine) {
    hc_one_way_time theirs;
    const hc_message in = {
        .peer = channel->peer, .tag = HC_TAG_PROBE_TIMES, .bytes = sizeof mine, .address = &theirs};
    hc_message out = in;
    out.address = &mine;
    MPI_Request requests[2];
    hc_isend_post(channel->domain->comm, HC_RECEIVE, in, &requests[0]);
    hc_isend_post(channel->domain->comm, HC_SEND, out, &requests[1]);
    for (int n = 0; n < EAGER_TESTS && !channel->crowded && !hc_test(2, requests); n++)
        continue;
    hc_wait(2, requests, PARTNER);
    return theirs;
}

hc_one_way_time hc_ping_pong(const hc_channel *channel, int trips) {
    swap_times(channel, (hc_one_way_time){0}); // so that both start together
    const double start_on_core = hc_thread_seconds(), start = hc_now();
    for (int trip = 0; trip < trips; trip++)
        round_trip(channel);
    const double legs = (channel->peer == channel->domain->rank ? 1.0 : 2.0) * trips;
    const hc_one_way_time mine = {(hc_now() - start) / legs,
                                  (hc_thread_seconds() - start_on_core) / legs};
    const hc_one_way_time theirs = swap_times(channel, mine);
    return (hc_one_way_time){fmax(mine.wall, theirs.wall), fmin(mine.busy, theirs.busy)};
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
