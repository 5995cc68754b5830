// The sensors of a node and of its GPUs, and the meter that finds a job's mean power from them.
//
//     hc_meter *meter = hc_meter_open(comm, sysfs, bus_id);
//     hc_meter_start(meter, hc_now());
//     while (...)
//         hc_meter_poll(meter, hc_now());        between the steps
//     hc_power power = hc_meter_close(meter, hc_now());
#pragma once

#include <mpi.h>

typedef struct hc_meter hc_meter;

typedef struct {
    double watts;    // of all nodes together
    char source[64]; // such as "RAPL and NVML"; empty if the power is unknown
} hc_power;

// `bus_id` is the PCI address of this rank's GPU, or empty. A node or a GPU that ranks share counts
// once. Gives NULL on every rank if nothing can be read, or if nodes or GPUs differ in what can.
// The calls below accept that. All but hc_meter_poll are collective.
hc_meter *hc_meter_open(MPI_Comm comm, const char *sysfs, const char *bus_id);
void hc_meter_start(hc_meter *meter, double now);

// Reads the sensors if that is due, which it seldom is.
void hc_meter_poll(hc_meter *meter, double now);

// The mean since the start. It is unknown if a sensor has failed or has shown no energy.
hc_power hc_meter_close(hc_meter *meter, double now);
