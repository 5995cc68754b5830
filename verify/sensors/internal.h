// What the files of verify/sensors/ share: single sensors, and where they are found.
#pragma once

#include "verify/sensors/sensors.h"
#include "verify/sysfs.h"

typedef enum {
    HC_CRAY,
    HC_RAPL_PACKAGE,
    HC_RAPL_DRAM,
    HC_NVML,
    HC_HWMON,
    HC_ENERGY_SOURCES
} hc_energy_source;

typedef struct hc_nvml hc_nvml;

// Either a counter of joules, or a gauge of watts.
typedef struct {
    hc_energy_source source;
    bool is_gauge;
    double range;       // J at which a counter wraps to 0, or 0 if it does not wrap
    double unit;        // J or W for each unit of the file
    hc_sysfs_path file; // unless it is NVML's
    hc_nvml *nvml;
} hc_sensor;

// A list that starts as {0}, and holds only sensors that could be read when they were found.
typedef struct {
    int count;
    hc_sensor *sensor;
    bool partial; // only some of the node's RAPL zones could be read
} hc_sensors;

// The first adds Cray's counter, which covers the whole node, and says whether there is one.
bool hc_sensors_add_cray(hc_sensors *sensors, const char *sysfs);
void hc_sensors_add_rapl(hc_sensors *sensors, const char *sysfs);
void hc_sensors_add_gpu(hc_sensors *sensors, const char *sysfs, const char *bus_id);
void hc_sensors_destroy(hc_sensors *sensors);

// J or W, or NaN if the sensor cannot be read.
double hc_sensor_read(const hc_sensor *sensor);

// One GPU in NVIDIA's management library, or NULL if there is no such library or GPU.
hc_nvml *hc_nvml_open(const char *bus_id);
double hc_nvml_joules(const hc_nvml *nvml);                // since the driver was loaded, or NaN
double hc_nvml_read(const hc_nvml *nvml, hc_reading kind); // or NaN
void hc_nvml_close(hc_nvml *nvml);                         // harmless on NULL
