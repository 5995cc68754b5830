// The GPU-aware probe: hands MPI device pointers for real, and compares that with staging.
#include "verify/diagnose/probes.h"

#include <math.h>

enum { SMALL = 8, LARGE = 1 << 20 };

// Returns the slowest pair's seconds for a large message.
static double try_path(hc_diagnosis *d, hc_halo_path path, const char *remedy) {
    const char *name = hc_halo_path_name(path);
    hc_channel channel = hc_far_channel(d, path);
    double seconds[2];
    bool intact = true;
    for (int large = 0; large < 2; large++) {
        hc_channel_open(&channel, large ? LARGE : SMALL);
        seconds[large] = hc_worst(hc_ping_pong_for(&channel, fmin(d->seconds / 8, 0.1)).wall);
        intact &= hc_channel_close(&channel);
    }
    hc_suspect_corruption(d, intact, path == HC_PATH_DIRECT ? "in device memory" : "when staged",
                          remedy);
    hc_json_add(d->figures, "{si s{so so}}", "bytes", LARGE, name, "latency",
                hc_json_number(seconds[0]), "bandwidth", hc_json_number(LARGE / seconds[1]));
    return seconds[1];
}

const char *hc_probe_gpu_aware(hc_diagnosis *d) {
    if (d->device->settings.backend == HC_BACKEND_CPU)
        return "there is no device";
    const double staged = try_path(d, HC_PATH_STAGED, "test the GPU's memory and its PCIe link");
    if (d->domain->settings.gpu_aware == HC_AWARE_OFF)
        return "comm.gpu_aware is off";
    if (hc_worst(hc_mpi_is_gpu_aware(d->device) == HC_GPU_SUPPORT_NO) > 0) {
        hc_advise(d, "MPI says that it cannot take device pointers. Set %s.", hc_mpi_gpu_switch());
        return "MPI is not GPU-aware";
    }

    char remedy[200];
    snprintf(remedy, sizeof remedy, "use comm.gpu_aware=off, or set %s", hc_mpi_gpu_switch());
    const double direct = try_path(d, HC_PATH_DIRECT, remedy);
    if (d->findings > 0 || !hc_device_is_real_gpu(d->device))
        return NULL;
    if (direct > 1.2 * staged)
        hc_advise(d, "Staging is faster. Use comm.gpu_aware=off, and check that GPUDirect RDMA is "
                     "on and that each rank's adapter is near its GPU.");
    else if (d->domain->path != HC_PATH_DIRECT && !hc_obstacle_to_direct_path(d->domain))
        hc_advise(d, "Device pointers work, though MPI cannot say so. Use comm.gpu_aware=on.");
    return NULL;
}
