// The meter: it shares the sensors out among the ranks, and adds up their mean powers.
#include "comm/collective.h"
#include "memory/arena.h"
#include "verify/sensors/internal.h"
#include "verify/sensors/sensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Seconds between readings. A counter that wraps is read before MOST_WATTS could take it round.
static const double COUNTER_INTERVAL = 10, GAUGE_INTERVAL = 1, LEAST_INTERVAL = 0.01;
static const double MOST_WATTS = 5000;

// The smallest ranges in use, of 65 kJ, last this many seconds at 1 kW.
static const double LONGEST_GAP = 65;

typedef struct {
    double value, time;     // of the last good reading
    double joules, seconds; // between the readings so far
} tally;

struct hc_meter {
    MPI_Comm comm;
    hc_power power; // its source
    hc_sensors sensors;
    tally *tallies; // one for each sensor
    double interval, due;
};

static bool is_first_on_its_gpu(MPI_Comm node, const char *bus_id) {
    const int rank = hc_rank_in(node), ranks = hc_size_of(node);
    char(*ids)[32] = hc_allocate((size_t)ranks, sizeof *ids);
    snprintf(ids[rank], sizeof *ids, "%s", bus_id);
    hc_allreduce(node, ids, ranks * (int)sizeof *ids, MPI_BYTE, MPI_BOR);
    bool first = *bus_id != '\0';
    for (int other = 0; other < rank; other++)
        first &= strcmp(ids[other], ids[rank]) != 0;
    free(ids);
    return first;
}

// What a job has: for each source, the nodes or GPUs on which it can be read, and then these.
enum { NODES = HC_ENERGY_SOURCES, GPUS, PARTIAL_NODES, COUNTS };

// A node's first rank takes the node's sensors, and a GPU's first rank takes the GPU's.
static hc_sensors find_sensors(MPI_Comm comm, const char *sysfs, const char *bus_id,
                               int counts[COUNTS]) {
    const bool may_read = sysfs && *sysfs;
    hc_sensors own = {0};
    MPI_Comm node = hc_split_by_node(comm);
    counts[NODES] = hc_rank_in(node) == 0;
    counts[GPUS] = is_first_on_its_gpu(node, bus_id);
    const bool covers_node = may_read && counts[NODES] && hc_sensors_add_cray(&own, sysfs);
    if (hc_total_over(node, covers_node) == 0 && may_read) {
        if (counts[NODES])
            hc_sensors_add_rapl(&own, sysfs);
        if (counts[GPUS])
            hc_sensors_add_gpu(&own, sysfs, bus_id);
    }
    hc_comm_free(&node);
    counts[PARTIAL_NODES] = own.partial;
    for (int n = 0; n < own.count; n++)
        counts[own.sensor[n].source] = 1;
    hc_allreduce(comm, counts, COUNTS, MPI_INT, MPI_SUM);
    return own;
}

// Names the sources. It names none if one covers only a part of the job, since the sum would
// mislead.
static hc_power name_sources(const int counts[COUNTS]) {
    const char *const names[HC_ENERGY_SOURCES] = {
        [HC_CRAY] = "Cray pm_counters",
        [HC_RAPL_PACKAGE] = counts[HC_RAPL_DRAM] > 0 ? "RAPL" : "RAPL without DRAM",
        [HC_NVML] = "NVML",
        [HC_HWMON] = "AMD hwmon"};
    hc_power power = {0};
    for (hc_energy_source source = 0; source < HC_ENERGY_SOURCES; source++) {
        if (counts[source] == 0)
            continue;
        const bool of_gpus = source == HC_NVML || source == HC_HWMON;
        if (counts[source] < counts[of_gpus ? GPUS : NODES] || counts[PARTIAL_NODES] > 0)
            return (hc_power){0};
        if (names[source])
            hc_append(power.source, sizeof power.source, "%s%s", *power.source ? " and " : "",
                      names[source]);
    }
    return power;
}

static double interval_for(const hc_sensors *sensors) {
    double interval = COUNTER_INTERVAL;
    for (int n = 0; n < sensors->count; n++) {
        if (sensors->sensor[n].is_gauge)
            interval = fmin(interval, GAUGE_INTERVAL);
        if (sensors->sensor[n].range > 0)
            interval = fmin(interval, sensors->sensor[n].range / MOST_WATTS);
    }
    return fmax(interval, LEAST_INTERVAL);
}

hc_meter *hc_meter_open(MPI_Comm comm, const char *sysfs, const char *bus_id) {
    int counts[COUNTS] = {0};
    hc_sensors sensors = find_sensors(comm, sysfs, bus_id, counts);
    const hc_power power = name_sources(counts);
    if (!*power.source) {
        hc_sensors_destroy(&sensors);
        return NULL;
    }
    hc_meter *meter = hc_allocate(1, sizeof *meter);
    *meter = (hc_meter){.comm = comm,
                        .power = power,
                        .sensors = sensors,
                        .tallies = hc_allocate((size_t)sensors.count, sizeof(tally)),
                        .interval = interval_for(&sensors),
                        .due = INFINITY};
    return meter;
}

// Without the barrier, the other ranks would wait for this reading within their next step.
void hc_meter_start(hc_meter *meter, double now) {
    if (!meter)
        return;
    for (int n = 0; n < meter->sensors.count; n++)
        meter->tallies[n] =
            (tally){.value = hc_sensor_read(&meter->sensors.sensor[n]), .time = now};
    meter->due = now + meter->interval;
    hc_barrier(meter->comm);
}

// A gauge's reading stands for the time since the reading before it. A counter that falls without
// a wrap has been reset, which leaves its energy unknown. After a long gap, such as a slow
// checkpoint, nobody knows how often a counter wrapped, so the gap is left out of the mean.
static bool take_reading(const hc_sensor *sensor, tally *t, double now) {
    const double value = hc_sensor_read(sensor), seconds = now - t->time;
    if (isnan(value))
        return false;
    double joules = sensor->is_gauge ? value * seconds : value - t->value;
    if (joules < 0)
        joules += sensor->range > 0 ? sensor->range : NAN;
    if (sensor->range == 0 || seconds <= LONGEST_GAP) {
        t->joules += joules;
        t->seconds += seconds;
    }
    t->value = value;
    t->time = now;
    return true;
}

// Readings are due at whole intervals from the start. So all nodes read at about the same step,
// and do not hold each other up one after another.
void hc_meter_poll(hc_meter *meter, double now) {
    if (!meter || now < meter->due)
        return;
    for (int n = 0; n < meter->sensors.count; n++)
        take_reading(&meter->sensors.sensor[n], &meter->tallies[n], now);
    meter->due = now + meter->interval - fmod(now - meter->due, meter->interval);
}

hc_power hc_meter_close(hc_meter *meter, double now) {
    if (!meter)
        return (hc_power){0};
    hc_power power = meter->power;
    const bool started = isfinite(meter->due);
    for (int n = 0; n < meter->sensors.count; n++) {
        tally *t = &meter->tallies[n];
        const bool works = started && take_reading(&meter->sensors.sensor[n], t, now);
        power.watts += works && t->joules > 0 ? t->joules / t->seconds : NAN;
    }
    hc_allreduce(meter->comm, &power.watts, 1, MPI_DOUBLE, MPI_SUM);
    hc_sensors_destroy(&meter->sensors);
    free(meter->tallies);
    free(meter);
    return isfinite(power.watts) ? power : (hc_power){0};
}
