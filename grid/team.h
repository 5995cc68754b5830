// A rank's OpenMP threads, kept in one parallel region through many kernels.
//
// The main thread runs the program and hands out work. No barrier ends that work: the main thread
// waits only for items that another has begun. So a thread that has lost its core delays nobody.
#pragma once

#include "memory/device.h"

typedef bool hc_lead(void *context, hc_error *error);

// Returns what `lead` returns on this thread, while the device's other threads stand by for
// hc_team_share. It opens no region within another such call, nor unless the device is the CPU.
bool hc_with_team(const hc_device *device, hc_lead *lead, void *context, hc_error *error);

// Work of `count` items that do not depend on each other. `thread` is 0 on the main thread.
typedef struct {
    int count;
    void (*item)(void *context, int index, int thread);
    void *context;
} hc_work;

// Returns when all items are done. Each thread starts on its own run of items, the same in every
// call, and then helps the others. Outside hc_with_team it starts a team of its own.
void hc_team_share(const hc_device *device, hc_work work);
