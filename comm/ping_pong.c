// Round trips with checked payloads. As in the OSU tests, each way has a buffer of its own.
#include "comm/ping_pong.h"

#include "comm/gpu_aware.h"
#include "comm/link.h"
#include "comm/runtime.h"
#include "grid/maths.h"
#include "memory/timer.h"

#include <sched.h>
#include <stdlib.h>

enum { SEND, RECEIVE };
enum { TAG_PAYLOAD = 9000, TAG_TIMES }; // above those of any halo
enum { EAGER_TESTS = 2000 };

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

static void copy(const hc_channel *channel, void *to, const void *from) {
    hc_device_copy(channel->device, HC_STREAM_HALO, to, from, channel->bytes);
    hc_stream_wait(channel->device, HC_STREAM_HALO);
}

static hc_arena *arena_of(const hc_channel *channel) {
    const bool beside_device =
        channel->path == HC_PATH_HOST && channel->device->settings.backend != HC_BACKEND_CPU;
    return hc_device_arena(channel->device, beside_device ? HC_SPACE_HOST : HC_SPACE_COMM);
}

static uint64_t payload(const hc_channel *channel, int sender, size_t word) {
    return hc_hash(channel->seed + ((uint64_t)sender << 32) + word);
}

void hc_channel_open(hc_channel *channel, size_t bytes) {
    if (channel->path == HC_PATH_DIRECT)
        hc_warn_of_device_pointers();
    channel->bytes = bytes;
    channel->seed = hc_hash(channel->seed + bytes + 1);
    uint64_t *words = hc_allocate(bytes, 1);
    for (int way = RECEIVE; way >= SEND; way--) {
        for (size_t n = 0; way == SEND && n < bytes / 8; n++)
            words[n] = payload(channel, channel->domain->rank, n);
        channel->buffer[way] = hc_arena_take(arena_of(channel), bytes);
        if (channel->path == HC_PATH_STAGED)
            channel->staging[way] =
                hc_arena_take(hc_device_arena(channel->device, HC_SPACE_PINNED), bytes);
        if (channel->path == HC_PATH_HOST)
            memcpy(channel->buffer[way], words, bytes);
        else
            copy(channel, channel->buffer[way], words);
    }
    free(words);
}

bool hc_channel_close(hc_channel *channel) {
    uint64_t *words = hc_allocate(channel->bytes, 1), wrong = 0;
    if (channel->path == HC_PATH_HOST)
        memcpy(words, channel->buffer[RECEIVE], channel->bytes);
    else
        copy(channel, words, channel->buffer[RECEIVE]);
    for (size_t n = 0; n < channel->bytes / 8; n++)
        wrong |= words[n] ^ payload(channel, channel->peer, n);
    free(words);
    for (int way = SEND; way <= RECEIVE; way++) {
        hc_arena_give_back(arena_of(channel), channel->buffer[way]);
        if (channel->path == HC_PATH_STAGED)
            hc_arena_give_back(hc_device_arena(channel->device, HC_SPACE_PINNED),
                               channel->staging[way]);
    }
    return wrong == 0;
}

static void *address_for_mpi(const hc_channel *channel, int way) {
    if (channel->path == HC_PATH_DIRECT)
        return hc_device_address_for_mpi(channel->device, channel->buffer[way]);
    return channel->path == HC_PATH_STAGED ? channel->staging[way] : channel->buffer[way];
}

// A look at the clock costs a good part of a message within a node, so the deadline comes later.
static void await(const hc_channel *channel, MPI_Request *request) {
    for (int n = 0; n < EAGER_TESTS; n++) {
        if (hc_test(1, request))
            return;
        if (channel->crowded)
            sched_yield();
    }
    hc_wait(1, request, "its partner in a ping-pong");
}

static void serve(const hc_channel *channel) {
    MPI_Request request;
    hc_link link = channel->domain->link;
    if (channel->path == HC_PATH_STAGED)
        copy(channel, channel->staging[SEND], channel->buffer[SEND]);
    hc_link_wait(&link, hc_link_send(&link, channel->bytes), 0, NULL);
    MPI_Isend(address_for_mpi(channel, SEND), (int)channel->bytes, MPI_BYTE, channel->peer,
              TAG_PAYLOAD, channel->domain->comm, &request);
    await(channel, &request);
}

static void round_trip(const hc_channel *channel) {
    const bool serves = channel->domain->rank <= channel->peer;
    MPI_Request request;
    MPI_Irecv(address_for_mpi(channel, RECEIVE), (int)channel->bytes, MPI_BYTE, channel->peer,
              TAG_PAYLOAD, channel->domain->comm, &request);
    if (serves)
        serve(channel);
    await(channel, &request);
    if (channel->path == HC_PATH_STAGED)
        copy(channel, channel->buffer[RECEIVE], channel->staging[RECEIVE]);
    if (!serves)
        serve(channel);
}

static hc_flight swap(const hc_channel *channel, hc_flight mine) {
    hc_flight theirs;
    MPI_Request requests[2];
    MPI_Comm comm = channel->domain->comm;
    MPI_Irecv(&theirs, sizeof theirs, MPI_BYTE, channel->peer, TAG_TIMES, comm, &requests[0]);
    MPI_Isend(&mine, sizeof mine, MPI_BYTE, channel->peer, TAG_TIMES, comm, &requests[1]);
    await(channel, &requests[0]);
    await(channel, &requests[1]);
    return theirs;
}

hc_flight hc_ping_pong(const hc_channel *channel, int trips) {
    swap(channel, (hc_flight){0}); // so that both start together
    const double start_on_core = hc_thread_seconds(), start = hc_now();
    for (int trip = 0; trip < trips; trip++)
        round_trip(channel);
    const double legs = (channel->peer == channel->domain->rank ? 1.0 : 2.0) * trips;
    const hc_flight mine = {(hc_now() - start) / legs,
                            (hc_thread_seconds() - start_on_core) / legs};
    const hc_flight theirs = swap(channel, mine);
    return (hc_flight){fmax(mine.wall, theirs.wall), fmin(mine.busy, theirs.busy)};
}

// Both ends see the same times, and so take the same turns without being told.
hc_flight hc_ping_pong_for(const hc_channel *channel, double seconds) {
    double spent = 2 * hc_ping_pong(channel, 1).wall, wall = 0, busy = INFINITY;
    int batches = 0;
    for (int trips = 1; spent < seconds || batches == 0;) {
        const hc_flight flight = hc_ping_pong(channel, trips);
        const double took = 2 * trips * flight.wall;
        spent += took;
        if (took < seconds / 16 && trips < 1 << 20) {
            trips *= 2;
            continue;
        }
        batches++;
        wall += flight.wall;
        busy = fmin(busy, flight.busy);
    }
    return (hc_flight){wall / batches, busy};
}
