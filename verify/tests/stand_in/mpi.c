// A layer over any MPI, through its profiling interface, which makes it GPU-aware or not.
#include "verify/tests/stand_in/internal.h"
#include "verify/tests/stand_in/mpi_query.h"

#include <stdlib.h>

static long given[ON_DEVICE + 1]; // buffers, by memory_kind

static bool says(const char *answer) {
    return stand_in_setting_is("STAND_IN_MPI_SAYS", "yes no nothing", answer);
}

// It knows only the platform of the stand-in.
int MPIX_GPU_query_support(int gpu_type, int *is_supported) {
    if (says("nothing"))
        return MPI_ERR_OTHER;
    *is_supported =
        says("yes") && gpu_type == (API_IS_HIP ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA);
    return MPI_SUCCESS;
}

// The address at which the real MPI can reach a buffer. Like a real GPU-aware MPI, this waits for
// no stream. One that is not GPU-aware reads a device pointer as if it were the host's.
static void *reach(const void *buffer) {
    const region *r = stand_in_region_at(buffer);
    given[r ? r->kind : PAGEABLE]++;
    if (r && r->kind == ON_DEVICE &&
        stand_in_setting_is("STAND_IN_MPI_TAKES", "device host", "host"))
        (void)*(const volatile char *)buffer;
    return hc_guarded_second_address((void *)buffer);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Isend(reach(buf), count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Irecv(reach(buf), count, datatype, source, tag, comm, request);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    return PMPI_Send_init(reach(buf), count, datatype, dest, tag, comm, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    return PMPI_Recv_init(reach(buf), count, datatype, source, tag, comm, request);
}

int MPI_Ineighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                            MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                            const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                            MPI_Request *request) {
    return PMPI_Ineighbor_alltoallv(reach(sendbuf), sendcounts, sdispls, sendtype, reach(recvbuf),
                                    recvcounts, rdispls, recvtype, comm, request);
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win) {
    return PMPI_Win_create(reach(base), size, disp_unit, info, comm, win);
}

int MPI_Rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
             int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
             MPI_Win win, MPI_Request *request) {
    return PMPI_Rput(reach(origin_addr), origin_count, origin_datatype, target_rank, target_disp,
                     target_count, target_datatype, win, request);
}

int MPI_Finalize(void) {
    if (stand_in_setting_is("STAND_IN_MPI_COUNTS", "off on", "on"))
        fprintf(stderr, "stand-in: MPI was given %ld device, %ld pinned and %ld pageable buffers\n",
                given[ON_DEVICE], given[PINNED], given[PAGEABLE]);
    return PMPI_Finalize();
}
