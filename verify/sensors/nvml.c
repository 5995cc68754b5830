// NVML, which comes with NVIDIA's driver. It is loaded at run time, so a build needs none of it.
#include "memory/arena.h"
#include "verify/sensors/internal.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

enum { NVML_SUCCESS = 0 };

struct hc_nvml {
    void *gpu;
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
    const hc_nvml calls = {.read_energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption"),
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

void hc_nvml_close(hc_nvml *nvml) {
    if (nvml)
        nvml->shut_down();
    free(nvml);
}
