// Asks the MPI library whether it takes device pointers. The standard has no call for that.
#include "comm/runtime.h"

#include <stdlib.h>
#include <string.h>

#if defined(OPEN_MPI) && OPEN_MPI
#include <mpi-ext.h>
#endif

static bool library_is(const char *name) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return strstr(version, name) != NULL;
}

const char *hc_mpi_gpu_switch(void) {
    if (library_is("CRAY"))
        return "MPICH_GPU_SUPPORT_ENABLED=1, with the GTL library linked";
    if (library_is("MVAPICH"))
        return "MV2_USE_CUDA=1 or MVP_ENABLE_GPU=1";
    if (library_is("Intel"))
        return "I_MPI_OFFLOAD=1";
    if (library_is("Open MPI"))
        return "OMPI_MCA_opal_cuda_support=1, in a build with CUDA or ROCm";
    return "MPIR_CVAR_ENABLE_GPU=1, in a build with CUDA or HIP";
}

void hc_warn_of_device_pointers(void) {
    static char hint[240];
    snprintf(hint, sizeof hint,
             "MPI is being handed device pointers. If it crashed on one, use\n"
             "comm.gpu_aware=off, or set %s.\n",
             hc_mpi_gpu_switch());
    hc_crash_report_hint(hint);
}

hc_gpu_support hc_mpi_is_gpu_aware(const hc_device *device) {
    if (device->settings.backend != HC_BACKEND_GPU)
        return HC_GPU_SUPPORT_YES;
    const bool cuda = strcmp(hc_gpu_platform(), "hip") != 0;
    int aware = -1; // until the library answers 1 for yes or 0 for no
#if defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    if (MPIX_GPU_query_support(cuda ? MPIX_GPU_SUPPORT_CUDA : MPIX_GPU_SUPPORT_HIP, &aware))
        aware = -1;
#endif
#ifdef OMPI_HAVE_MPI_EXT_CUDA
    if (cuda)
        aware = MPIX_Query_cuda_support() != 0;
#endif
#ifdef OMPI_HAVE_MPI_EXT_ROCM
    if (!cuda)
        aware = MPIX_Query_rocm_support() != 0;
#endif
    (void)cuda;
    if (aware >= 0)
        return aware ? HC_GPU_SUPPORT_YES : HC_GPU_SUPPORT_NO;
    if (!library_is("CRAY"))
        return HC_GPU_SUPPORT_UNKNOWN;

    // Cray's library refuses to start with this set unless it has GPU support.
    const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
    return enabled && strcmp(enabled, "1") == 0 ? HC_GPU_SUPPORT_YES : HC_GPU_SUPPORT_NO;
}
