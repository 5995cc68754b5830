// Finds the sensors of energy and power that this process may read, and reads them.
#include "verify/sensors/internal.h"

#include "memory/arena.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MICRO = 1e-6;

// Cray's files have more after the number, as in "27725 J 1571230862955436 us".
static double number_in(const char *file) {
    const hc_line line = hc_first_line(file);
    char *end;
    const double number = strtod(line.text, &end);
    return end > line.text && number >= 0 && isfinite(number) ? number : NAN;
}

double hc_sensor_read(const hc_sensor *sensor) {
    return sensor->nvml ? hc_nvml_joules(sensor->nvml)
                        : sensor->unit * number_in(sensor->file.text);
}

static bool add_if_readable(hc_sensors *sensors, hc_sensor sensor) {
    if (isnan(hc_sensor_read(&sensor)))
        return false;
    hc_sensor *longer = hc_allocate((size_t)sensors->count + 1, sizeof sensor);
    for (int n = 0; n < sensors->count; n++)
        longer[n] = sensors->sensor[n];
    longer[sensors->count++] = sensor;
    free(sensors->sensor);
    sensors->sensor = longer;
    return true;
}

bool hc_sensors_add_cray(hc_sensors *sensors, const char *sysfs) {
    const hc_sysfs_path file = hc_sysfs_join(sysfs, "cray/pm_counters/energy");
    return add_if_readable(sensors, (hc_sensor){.source = HC_CRAY, .unit = 1, .file = file});
}

// The zones "core" and "uncore" are parts of a package, and "psys" contains the packages. The
// pattern leaves out intel-rapl-mmio, which shows a package again. AMD's CPUs use these names too.
void hc_sensors_add_rapl(hc_sensors *sensors, const char *sysfs) {
    glob_t zones = hc_sysfs_find(sysfs, "class/powercap/intel-rapl:*");
    int wanted = 0, added = 0;
    for (size_t n = 0; n < zones.gl_pathc; n++) {
        const char *zone = zones.gl_pathv[n];
        const hc_line name = hc_sysfs_line(zone, "name");
        const bool is_package = strncmp(name.text, "package", strlen("package")) == 0;
        if (!is_package && strcmp(name.text, "dram") != 0)
            continue;
        const hc_sensor sensor = {
            .source = is_package ? HC_RAPL_PACKAGE : HC_RAPL_DRAM,
            .range = MICRO * number_in(hc_sysfs_join(zone, "max_energy_range_uj").text),
            .unit = MICRO,
            .file = hc_sysfs_join(zone, "energy_uj")};
        wanted++;
        added += sensor.range > 0 && add_if_readable(sensors, sensor);
    }
    sensors->partial = added > 0 && added < wanted;
    globfree(&zones);
}

// A driver may list a file that the GPU cannot fill, so the first that gives a number is taken.
static void add_hwmon(hc_sensors *sensors, const char *pci_folder) {
    static const char *const files[] = {"energy1_input", "power1_average", "power1_input"};
    glob_t found = hc_sysfs_find(pci_folder, "hwmon/hwmon*");
    bool added = false;
    for (size_t n = 0; found.gl_pathc > 0 && !added && n < sizeof files / sizeof *files; n++) {
        const hc_sensor sensor = {.source = HC_HWMON,
                                  .is_gauge = n > 0,
                                  .unit = MICRO,
                                  .file = hc_sysfs_join(found.gl_pathv[0], files[n])};
        added = add_if_readable(sensors, sensor);
    }
    globfree(&found);
}

void hc_sensors_add_gpu(hc_sensors *sensors, const char *sysfs, const char *bus_id) {
    hc_nvml *nvml = hc_nvml_open(bus_id);
    if (nvml && add_if_readable(sensors, (hc_sensor){.source = HC_NVML, .nvml = nvml}))
        return;
    hc_nvml_close(nvml);
    add_hwmon(sensors, hc_sysfs_pci_folder(sysfs, bus_id).text);
}

void hc_sensors_destroy(hc_sensors *sensors) {
    for (int n = 0; n < sensors->count; n++)
        hc_nvml_close(sensors->sensor[n].nvml);
    free(sensors->sensor);
    *sensors = (hc_sensors){0};
}
