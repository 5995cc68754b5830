// The sensors of a node and of its GPUs, and the meter that finds a job's mean power from them.
//
//     hc_meter *meter = hc_meter_open(comm, sysfs, bus_id);
//     hc_meter_start(meter, hc_now());
//     while (...)
//         hc_meter_poll(meter, hc_now());        between the steps
//     hc_power power = hc_meter_close(meter, hc_now());
#pragma once

#include <jansson.h>
#include <mpi.h>
#include <stdbool.h>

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

// The same sources also tell of a machine's health.

typedef enum { HC_PROCESSORS, HC_MEMORIES, HC_ADAPTERS } hc_part;

typedef enum {
    HC_TEMPERATURE_OF_CPU, // degrees Celsius
    HC_CLOCK_OF_CPU,       // Hz, of the core that the caller is on
    HC_THROTTLING,
    HC_TEMPERATURE_OF_GPU,
    HC_CLOCK_OF_GPU,
    HC_GPU_THROTTLED, // 1 or 0
    HC_CORRECTED,
    HC_UNCORRECTED,
    HC_LINK_ERRORS,
    HC_RETRANSMISSIONS,
    HC_READINGS
} hc_reading;

typedef struct {
    const char *field;
    hc_part part;
    bool counts; // it is a counter of events, and not a gauge
} hc_reading_kind;

extern const hc_reading_kind hc_reading_kinds[HC_READINGS];

// Reads what can be read of one part, as {field: {source: value}}, for the caller to release. What
// belongs to no core and no GPU is read only with `whole_node`. An empty `sysfs` reads nothing. Not
// collective.
json_t *hc_read_health(hc_part part, const char *sysfs, const char *bus_id, bool whole_node);
