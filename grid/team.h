// A rank's OpenMP threads, kept in one parallel region through many kernels.
//
// The main thread runs the program and hands out work. No barrier ends that work: the main thread
// waits only for items that another has begun. So a thread that has lost its core delays nobody.
#pragma once

// Calls `lead` on this thread, while the others stand by for hc_team_share. Within another such
// call, or with one thread, it only calls `lead`.
void hc_with_team(int threads, void (*lead)(void *context), void *context);

// Work of `count` items that do not depend on each other. `thread` is 0 on the main thread.
typedef struct {
    int count;
    void (*item)(void *context, int index, int thread);
    void *context;
} hc_work;

// Returns when all items are done. Each thread starts on its own run of items, the same in every
// call, and then helps the others. Outside hc_with_team it starts a team of its own.
void hc_team_share(int threads, hc_work work);
