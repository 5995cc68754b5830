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

int MPIX_Query_cuda_support(void) {
    return says("yes") && !API_IS_HIP;
}

// Imitates several nodes, among which the ranks are dealt out in turn.
int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
    const int nodes = (int)stand_in_number("STAND_IN_NODES", 0, 1024);
    if (nodes == 0 || split_type != MPI_COMM_TYPE_SHARED)
        return PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return PMPI_Comm_split(comm, rank % nodes, key, newcomm);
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

// Logs a buffer before the call, which may crash on it.
static void *reach_for(const char *access, const void *buffer, int count, MPI_Datatype type) {
    int size;
    PMPI_Type_size(type, &size);
    stand_in_log("%s %p %lld", access, buffer, (long long)count * size);
    return reach(buffer);
}

static void log_message(const char *call, int peer, int tag) {
    enum { NOBODY = -1, ANY = -2 }; // MPI's own values differ between libraries
    if (peer < 0)
        peer = peer == MPI_PROC_NULL ? NOBODY : ANY;
    stand_in_log("message %s %d %d", call, peer, tag == MPI_ANY_TAG ? ANY : tag);
}

static int log_request(int result, const MPI_Request *request) {
    stand_in_log("request %ld", (long)*request);
    return result;
}

// With a log, no send ends before its receive has begun. MPI may always do that, and does it for
// large messages. A deadlock then shows at any size, and each send has a request of its own.
int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    log_message("MPI_Isend", dest, tag);
    buf = reach_for("read", buf, count, datatype);
    const int result = stand_in_is_logging()
                           ? PMPI_Issend(buf, count, datatype, dest, tag, comm, request)
                           : PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
    return log_request(result, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    log_message("MPI_Irecv", source, tag);
    buf = reach_for("write", buf, count, datatype);
    return log_request(PMPI_Irecv(buf, count, datatype, source, tag, comm, request), request);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request) {
    log_message("MPI_Send_init", dest, tag);
    buf = reach_for("read", buf, count, datatype);
    const int result = stand_in_is_logging()
                           ? PMPI_Ssend_init(buf, count, datatype, dest, tag, comm, request)
                           : PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
    return log_request(result, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request) {
    log_message("MPI_Recv_init", source, tag);
    buf = reach_for("write", buf, count, datatype);
    return log_request(PMPI_Recv_init(buf, count, datatype, source, tag, comm, request), request);
}

// A rank has two neighbours in each dimension.
int MPI_Ineighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                           int recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                           MPI_Request *request) {
    int topology, dimensions;
    PMPI_Topo_test(comm, &topology);
    if (topology != MPI_CART)
        hc_fatal(HC_EXIT_SYSTEM, "stand-in: MPI_Neighbor_alltoall needs a Cartesian communicator");
    PMPI_Cartdim_get(comm, &dimensions);
    log_message("MPI_Neighbor_alltoall", MPI_ANY_SOURCE, MPI_ANY_TAG);
    sendbuf = reach_for("read", sendbuf, 2 * dimensions * sendcount, sendtype);
    recvbuf = reach_for("write", recvbuf, 2 * dimensions * recvcount, recvtype);
    const int result = PMPI_Ineighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount,
                                               recvtype, comm, request);
    return log_request(result, request);
}

int MPI_Neighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                          int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    MPI_Request request;
    MPI_Ineighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm,
                           &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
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
