// NVML, which comes with NVIDIA's driver. It is loaded at run time, so a build needs none of it.
#include "memory/arena.h"
#include "verify/sensors/internal.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

// The values of nvml.h.
enum { NVML_SUCCESS = 0, NVML_TEMPERATURE_GPU = 0, NVML_CLOCK_SM = 1, NVML_VOLATILE_ECC = 0 };
enum { CORRECTED = 0, UNCORRECTED = 1 };

// Slowed by the hardware, for heat, or by the power brake. A GPU at its power cap is healthy.
enum { THROTTLE_REASONS = 0x8 | 0x20 | 0x40 | 0x80 };

struct hc_nvml {
    void *library, *gpu;
    int (*read_energy)(void *gpu, unsigned long long *millijoules);
    int (*shut_down)(void);
};

// The library stays loaded, since it may have threads of its own.
hc_nvml *hc_nvml_open(const char *bus_id) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library)
        return NULL;
    int (*start)(void) = dlsym(library, "nvmlInit_v2");
    int (*find_gpu)(const char *, void **) = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    const hc_nvml calls = {.library = library,
                           .read_energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption"),
                           .shut_down = dlsym(library, "nvmlShutdown")};
    if (!start || !find_gpu || !calls.read_energy || !calls.shut_down || start() != NVML_SUCCESS)
        return NULL;
    hc_nvml *nvml = hc_allocate(1, sizeof *nvml);
    *nvml = calls;
    if (find_gpu(bus_id, &nvml->gpu) == NVML_SUCCESS)
        return nvml;
    hc_nvml_close(nvml);
    return NULL;
}

double hc_nvml_joules(const hc_nvml *nvml) {
    unsigned long long millijoules = 0;
    if (nvml->read_energy(nvml->gpu, &millijoules) != NVML_SUCCESS)
        return NAN;
    return 1e-3 * (double)millijoules;
}

static double read_gauge(const hc_nvml *nvml, const char *function, int which) {
    int (*read)(void *gpu, int which, unsigned *value) = dlsym(nvml->library, function);
    unsigned value = 0;
    return read && read(nvml->gpu, which, &value) == NVML_SUCCESS ? (double)value : NAN;
}

static double read_errors(const hc_nvml *nvml, int type) {
    int (*read)(void *gpu, int type, int since, unsigned long long *count) =
        dlsym(nvml->library, "nvmlDeviceGetTotalEccErrors");
    unsigned long long count = 0;
    return read && read(nvml->gpu, type, NVML_VOLATILE_ECC, &count) == NVML_SUCCESS ? (double)count
                                                                                    : NAN;
}

static double read_throttling(const hc_nvml *nvml) {
    int (*read)(void *gpu, unsigned long long *reasons) =
        dlsym(nvml->library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    unsigned long long reasons = 0;
    if (!read || read(nvml->gpu, &reasons) != NVML_SUCCESS)
        return NAN;
    return (reasons & THROTTLE_REASONS) != 0;
}

double hc_nvml_read(const hc_nvml *nvml, hc_reading kind) {
    switch (kind) {
    case HC_TEMPERATURE_OF_GPU:
        return read_gauge(nvml, "nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU);
    case HC_CLOCK_OF_GPU:
        return 1e6 * read_gauge(nvml, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM);
    case HC_GPU_THROTTLED:
        return read_throttling(nvml);
    case HC_CORRECTED:
        return read_errors(nvml, CORRECTED);
    case HC_UNCORRECTED:
        return read_errors(nvml, UNCORRECTED);
    default:
        return NAN;
    }
}

void hc_nvml_close(hc_nvml *nvml) {
    if (nvml)
        nvml->shut_down();
    free(nvml);
}
