// Timing messages between pairs of ranks, over any of the three paths that halos take.
#pragma once

#include "comm/messages.h"

enum { HC_MAX_ROUNDS = 16 };

// Each rank's partner in each round, or -1 where it sits out; returns the number of rounds. Pairs
// are the neighbours on a periodic grid `px` ranks wide, and ranks 2, 3, one node and half the job
// apart. Up to five ranks, that is every pair. Needs no MPI.
int hc_pair_up(int rank, int ranks, int px, int node_ranks, int partner[HC_MAX_ROUNDS]);

// The partner in a tournament in which every two ranks meet once, or -1. Needs no MPI.
int hc_tournament_partner(int rank, int ranks, int round);

static inline int hc_tournament_rounds(int ranks) {
    return ranks - 1 + ranks % 2;
}

// The partner `shift` away. Blocks of `shift` ranks look up and down by turns, the first up in
// phase 0 and down in phase 1.
int hc_shifted_partner(int rank, int ranks, int shift, int phase);

// One end of a pair. Set the first five members; both ends then make the same calls.
typedef struct {
    hc_domain *domain; // for its communicator, its counters and its simulated link
    hc_device *device; // whose arenas give the buffers
    hc_halo_path path;
    int peer;            // may be this rank
    bool crowded;        // ranks share cores, so a wait gives its core up
    hc_messages *way[2]; // by hc_way
    uint64_t seed;       // of the payloads
    int window;          // messages that go each way at once; 0 stands for 1
} hc_channel;

// Takes buffers for messages of a multiple of 8 bytes, and fills one with this rank's payload.
void hc_channel_open(hc_channel *channel, size_t bytes);

// Gives them back. False if the last message was not the peer's payload.
bool hc_channel_close(hc_channel *channel);

// Seconds one way, the same at both ends.
typedef struct {
    double wall;
    double busy; // at the end that had less; waiting for a core adds nothing to it
} hc_one_way_time;

// The mean of so many round trips.
hc_one_way_time hc_ping_pong(const hc_channel *channel, int trips);

// Batches of round trips for about this long, after one to warm up. `wall` is their mean, which is
// what other benchmarks give, and `busy` their least, which noise spoils last.
hc_one_way_time hc_ping_pong_for(const hc_channel *channel, double seconds);

// Both ends send their window at once, and wait for the other's.
void hc_channel_exchange(const hc_channel *channel);

enum { HC_MOST_TRIPS = 1000 };

// Round trips that were timed one by one. The lower rank's are the true times.
typedef struct {
    int count;
    double one_way[HC_MOST_TRIPS]; // s
    hc_one_way_time whole;         // the mean, for a round trip and its load together

    // The longest time for which an end did not poll. An end that loses its core delays a trip,
    // which is no fault of the link.
    double longest_pause;
} hc_trips;

// Up to HC_MOST_TRIPS, for about this long. During each, `load` makes an exchange. If it is NULL,
// they may go on for 0.1 s to get enough for a 99th percentile.
void hc_time_trips(const hc_channel *channel, const hc_channel *load, double seconds,
                   hc_trips *trips);
