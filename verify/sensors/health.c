// Reads temperatures, clocks and counters of errors, from sysfs and from NVML.
#include "verify/results.h"
#include "verify/sensors/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const hc_reading_kind hc_reading_kinds[HC_READINGS] = {
    [HC_TEMPERATURE_OF_CPU] = {"temperature", HC_PROCESSORS},
    [HC_CLOCK_OF_CPU] = {"clock", HC_PROCESSORS},
    [HC_THROTTLING] = {"throttling_events", HC_PROCESSORS, .counts = true},
    [HC_TEMPERATURE_OF_GPU] = {"gpu_temperature", HC_PROCESSORS},
    [HC_CLOCK_OF_GPU] = {"gpu_clock", HC_PROCESSORS},
    [HC_GPU_THROTTLED] = {"gpu_throttled", HC_PROCESSORS},
    [HC_CORRECTED] = {"corrected_errors", HC_MEMORIES, .counts = true},
    [HC_UNCORRECTED] = {"uncorrected_errors", HC_MEMORIES, .counts = true},
    [HC_LINK_ERRORS] = {"errors", HC_ADAPTERS, .counts = true},
    [HC_RETRANSMISSIONS] = {"retransmissions", HC_ADAPTERS, .counts = true},
};

typedef enum { NODE, CORE, GPU, OWNERS } owner;

#define PORT "class/infiniband/*/ports/*/"

// A pattern is within its owner's folder. The number follows `label`, or else starts the file.
static const struct {
    hc_reading kind;
    owner owner;
    const char *pattern;
    double unit;
    const char *label;
} files[] = {
    {HC_TEMPERATURE_OF_CPU, NODE, "class/hwmon/hwmon*/temp*_input", 1e-3},
    {HC_TEMPERATURE_OF_CPU, NODE, "cray/pm_counters/cpu*_temp", 1},
    {HC_CLOCK_OF_CPU, CORE, "cpufreq/scaling_cur_freq", 1e3},
    {HC_THROTTLING, NODE, "devices/system/cpu/cpu*/thermal_throttle/*_throttle_count", 1},
    {HC_TEMPERATURE_OF_GPU, GPU, "hwmon/hwmon*/temp*_input", 1e-3},
    {HC_CLOCK_OF_GPU, GPU, "hwmon/hwmon*/freq1_input", 1},
    {HC_CORRECTED, NODE, "devices/system/edac/mc/mc*/ce_count", 1},
    {HC_UNCORRECTED, NODE, "devices/system/edac/mc/mc*/ue_count", 1},
    {HC_CORRECTED, GPU, "ras/*_err_count", 1, "ce:"},
    {HC_UNCORRECTED, GPU, "ras/*_err_count", 1, "ue:"},
    {HC_LINK_ERRORS, NODE, "class/net/*/statistics/[rt]x_errors", 1},
    {HC_LINK_ERRORS, NODE, PORT "counters/symbol_error", 1},
    {HC_LINK_ERRORS, NODE, PORT "counters/port_rcv_errors", 1},
    {HC_LINK_ERRORS, NODE, PORT "counters/link_error_recovery", 1},
    {HC_LINK_ERRORS, NODE, PORT "counters/link_downed", 1},
    {HC_RETRANSMISSIONS, NODE, PORT "hw_counters/local_ack_timeout_err", 1},
    {HC_RETRANSMISSIONS, NODE, PORT "hw_counters/packet_seq_err", 1},
};

typedef struct {
    char text[4096];
} small_file;

static small_file read_small_file(const char *path) {
    small_file content = {""};
    FILE *file = fopen(path, "r");
    if (file) {
        content.text[fread(content.text, 1, sizeof content.text - 1, file)] = '\0';
        fclose(file);
    }
    return content;
}

// NaN unless the text has so many numbers after the label.
static double number_after(const char *text, const char *label, int numbers) {
    const char *at = strstr(text, label);
    at = at ? at + strlen(label) : "";
    double number = NAN;
    for (char *end; numbers > 0; numbers--, at = end) {
        number = strtod(at, &end);
        if (end == at)
            return NAN;
    }
    return number;
}

static void note(json_t *readings, hc_reading kind, const char *source, double value) {
    const char *field = hc_reading_kinds[kind].field;
    if (value >= 0 && isfinite(value))
        json_object_set_new(hc_json_member(readings, field), source, json_real(value));
}

// Disks, adapters and GPUs have thermometers in class/hwmon too. Bridges and other interfaces
// without a device have no cable that could be at fault.
static bool is_of_something_else(hc_reading kind, const char *path) {
    hc_sysfs_path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s", (int)(strrchr(path, '/') - path), path);
    if (strcmp(basename(folder.text), "statistics") == 0)
        return access(hc_sysfs_join(folder.text, "../device").text, F_OK) != 0;
    const hc_line name = hc_sysfs_line(folder.text, "name");
    return kind == HC_TEMPERATURE_OF_CPU && *name.text &&
           !strstr("coretemp k10temp zenpower cpu_thermal acpitz", name.text);
}

static void read_files(json_t *readings, hc_part part, const hc_sysfs_path folders[OWNERS]) {
    for (size_t n = 0; n < sizeof files / sizeof *files; n++) {
        const char *folder = folders[files[n].owner].text;
        if (!*folder || hc_reading_kinds[files[n].kind].part != part)
            continue;
        glob_t found = hc_sysfs_find(folder, files[n].pattern);
        for (char **path = found.gl_pathv; path && *path; path++)
            if (!is_of_something_else(files[n].kind, *path))
                note(readings, files[n].kind, *path + strlen(folder) + 1,
                     files[n].unit * number_after(read_small_file(*path).text,
                                                  files[n].label ? files[n].label : "", 1));
        globfree(&found);
    }
}

json_t *hc_read_health(hc_part part, const char *sysfs, const char *bus_id, bool whole_node) {
    enum { RETRANSMITTED_SEGMENTS = 12 }; // their place in the row of numbers for TCP
    json_t *readings = json_object();
    if (!*sysfs)
        return readings;
    hc_sysfs_path folders[OWNERS] = {0};
    if (whole_node)
        hc_append(folders[NODE].text, sizeof folders->text, "%s", sysfs);
    hc_append(folders[CORE].text, sizeof folders->text, "%s/devices/system/cpu/cpu%d", sysfs,
              sched_getcpu());
    if (*bus_id)
        folders[GPU] = hc_sysfs_pci_folder(sysfs, bus_id);
    read_files(readings, part, folders);

    if (part == HC_ADAPTERS && whole_node)
        note(readings, HC_RETRANSMISSIONS, "TCP",
             number_after(read_small_file("/proc/net/snmp").text,
                          "Errors\nTcp:", RETRANSMITTED_SEGMENTS));
    hc_nvml *nvml = *bus_id && part != HC_ADAPTERS ? hc_nvml_open(bus_id) : NULL;
    for (hc_reading kind = 0; nvml && kind < HC_READINGS; kind++)
        if (hc_reading_kinds[kind].part == part)
            note(readings, kind, "the GPU's NVML", hc_nvml_read(nvml, kind));
    hc_nvml_close(nvml);
    return readings;
}
