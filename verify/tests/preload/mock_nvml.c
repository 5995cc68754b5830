// NVIDIA's management library, as far as Halocline calls it. A GPU is the file nvml/BUS_ID in the
// working folder, which holds its millijoules. Each reading then adds NVML_MILLIJOULES, if set.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, NOT_SUPPORTED = 3, NOT_FOUND = 6 };

int mock_nvml_users; // calls of nvmlInit_v2 that no nvmlShutdown has matched

int nvmlInit_v2(void) {
    mock_nvml_users++;
    return SUCCESS;
}

int nvmlShutdown(void) {
    mock_nvml_users--;
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, void **gpu) {
    static char path[64];
    snprintf(path, sizeof path, "nvml/%s", bus_id);
    *gpu = path;
    if (mock_nvml_users < 1)
        return UNINITIALIZED;
    return access(path, F_OK) == 0 ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetTotalEnergyConsumption(void *gpu, unsigned long long *millijoules) {
    static unsigned long long readings;
    const char *step = getenv("NVML_MILLIJOULES");
    char line[32] = "", *end;
    FILE *file = fopen(gpu, "r");
    const int has_line = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    *millijoules = strtoull(line, &end, 10) + (step ? readings++ * strtoull(step, NULL, 10) : 0);
    if (mock_nvml_users < 1)
        return UNINITIALIZED;
    return has_line && end > line ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetTemperature(void *gpu, int sensor, unsigned *celsius) {
    *celsius = 83;
    return gpu && sensor == 0 ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetClockInfo(void *gpu, int clock, unsigned *megahertz) {
    *megahertz = clock == 1 ? 1410 : 0;
    return gpu ? SUCCESS : NOT_SUPPORTED;
}

// The reasons are NVML_THROTTLED, as a number.
int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons) {
    const char *text = getenv("NVML_THROTTLED");
    *reasons = text ? strtoull(text, NULL, 0) : 0;
    return gpu ? SUCCESS : NOT_SUPPORTED;
}

int nvmlDeviceGetTotalEccErrors(void *gpu, int type, int since, unsigned long long *count) {
    *count = type == 0 && since == 0 ? 5 : 0;
    return gpu ? SUCCESS : NOT_SUPPORTED;
}
