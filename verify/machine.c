// Describes a node's processor, memory, GPU and network adapters, from what the system says.
#include "verify/machine.h"

#include "comm/collective.h"
#include "verify/results.h"
#include "verify/sysfs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ADAPTERS = 64 };

// Equal nodes differ a little in what the firmware and the kernel keep for themselves.
static const double MEMORY_TOLERANCE = 0.05;

// The first value of this name in /proc/cpuinfo, whose lines are "name<tabs>: value".
static hc_line cpu_info(const char *name) {
    hc_line value = {""};
    FILE *file = fopen("/proc/cpuinfo", "r");
    for (char line[4096]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, name, strlen(name)) == 0 &&
            sscanf(line + strlen(name), " :%*[ ]%127[^\n]", value.text) == 1)
            break;
    if (file)
        fclose(file);
    return value;
}

// On Arm, Linux gives only the numbers of the maker and of the core's design.
static hc_line arm_name(hc_line implementer, hc_line part) {
    static const char *const known[][3] = {
        {"0x41", "0xd0c", "Arm Neoverse N1"}, {"0x41", "0xd49", "Arm Neoverse N2"},
        {"0x41", "0xd40", "Arm Neoverse V1"}, {"0x41", "0xd4f", "Arm Neoverse V2"},
        {"0x46", "0x001", "Fujitsu A64FX"},
    };
    hc_line name;
    snprintf(name.text, sizeof name.text, "Arm, implementer %.16s, part %.16s", implementer.text,
             part.text);
    for (size_t n = 0; n < sizeof known / sizeof *known; n++)
        if (strcmp(implementer.text, known[n][0]) == 0 && strcmp(part.text, known[n][1]) == 0)
            snprintf(name.text, sizeof name.text, "%s", known[n][2]);
    return name;
}

// x86 has a "model name", and POWER has a "cpu".
static hc_line cpu_name(void) {
    const hc_line model = cpu_info("model name");
    if (*model.text)
        return model;
    const hc_line part = cpu_info("CPU part");
    return *part.text ? arm_name(cpu_info("CPU implementer"), part) : cpu_info("cpu");
}

// Such as "mlx5_0, InfiniBand, 200 Gb/s". Only a card's later ports keep their numbers.
static json_t *describe_adapter(const hc_adapter *adapter) {
    const char *port = strchr(adapter->name, '/');
    char text[128] = "";
    hc_append(text, sizeof text, "%s", adapter->name);
    if (port && strcmp(port, "/1") == 0)
        text[port - adapter->name] = '\0';
    if (*adapter->kind)
        hc_append(text, sizeof text, ", %s", adapter->kind);
    if (!adapter->up)
        hc_append(text, sizeof text, ", down");
    else if (adapter->rate > 0)
        hc_append(text, sizeof text, ", %g Gb/s", adapter->rate);
    return hc_json_text(text);
}

static json_t *describe_adapters(const char *sysfs) {
    hc_adapter adapters[MOST_ADAPTERS];
    const int count = sysfs ? hc_sysfs_adapters(sysfs, adapters, MOST_ADAPTERS) : 0;
    json_t *list = json_array();
    for (int n = 0; n < count; n++)
        json_array_append_new(list, describe_adapter(&adapters[n]));
    return list;
}

// Each part is empty or 0 if it is unknown.
typedef struct {
    hc_line cpu, gpu;
    double memory, gpu_memory; // bytes
} hardware;

// /proc/cpuinfo is slow when all ranks of a node read it at once, so only the first does.
static hardware find_hardware(const hc_device *device) {
    hardware own = {.memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)};
    if (hc_world_get()->node_rank == 0)
        own.cpu = cpu_name();
    if (device && device->settings.backend == HC_BACKEND_GPU) {
        snprintf(own.gpu.text, sizeof own.gpu.text, "%s", device->name);
        own.gpu_memory = device->memory;
    }
    return own;
}

static bool all_are_like_rank_0(const hardware *own, bool has_device) {
    hardware first = *own;
    hc_broadcast(MPI_COMM_WORLD, &first, sizeof first, 0);
    const bool differs =
        (hc_world_get()->node_rank == 0 && strcmp(own->cpu.text, first.cpu.text) != 0) ||
        (has_device && strcmp(own->gpu.text, first.gpu.text) != 0) ||
        fabs(own->memory - first.memory) > MEMORY_TOLERANCE * first.memory;
    return hc_total_over(MPI_COMM_WORLD, differs) == 0;
}

static json_t *text_or_null(const char *text) {
    return *text ? hc_json_text(text) : json_null();
}

static json_t *count_or_null(double count) {
    return count > 0 ? json_integer((json_int_t)count) : json_null();
}

json_t *hc_machine_describe(const hc_machine_settings *settings, const char *sysfs,
                            const hc_device *device) {
    static const char *const labels[] = {[HC_BASE] = "base",
                                         [HC_PORTED] = "ported",
                                         [HC_OPTIMISED] = "optimised",
                                         [HC_OPTIMIZED] = "optimised"};
    const hardware own = find_hardware(device);
    const bool uniform = all_are_like_rank_0(&own, device != NULL);
    if (hc_world_get()->rank > 0)
        return NULL;
    if (sysfs && !*sysfs)
        sysfs = NULL;
    return json_pack("{so ss? so so so so so so sb}", "name", text_or_null(settings->name), "label",
                     labels[settings->label], "cpu", text_or_null(own.cpu.text), "cores",
                     count_or_null(sysfs ? hc_sysfs_cores(sysfs) : 0), "memory",
                     count_or_null(own.memory), "gpu", text_or_null(own.gpu.text), "gpu_memory",
                     count_or_null(own.gpu_memory), "adapters", describe_adapters(sysfs), "uniform",
                     uniform);
}
