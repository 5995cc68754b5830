// Logs when messages start and end, for the course. mpi.c logs the calls that describe them.
#include "memory/arena.h"
#include "verify/tests/stand_in/log.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void log_requests(const char *word, int count, const MPI_Request *requests) {
    for (int n = 0; n < count; n++)
        stand_in_log("%s %ld", word, (long)requests[n]);
}

int MPI_Init(int *argc, char ***argv) {
    const int result = PMPI_Init(argc, argv);
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    stand_in_log("rank %d", rank);
    return result;
}

int MPI_Startall(int count, MPI_Request array_of_requests[]) {
    const int result = PMPI_Startall(count, array_of_requests);
    log_requests("start", count, array_of_requests);
    return result;
}

int MPI_Start(MPI_Request *request) {
    return MPI_Startall(1, request);
}

int MPI_Request_free(MPI_Request *request) {
    log_requests("free", 1, request);
    return PMPI_Request_free(request);
}

// Waits if there is no flag, and otherwise tests. MPI clears the handles of the requests that end.
static int complete(int count, MPI_Request *requests, int *flag, MPI_Status *statuses) {
    MPI_Request *handles = hc_allocate(count, sizeof(MPI_Request));
    memcpy(handles, requests, count * sizeof(MPI_Request));
    if (!flag)
        log_requests("wait", count, handles);
    const int result = flag ? PMPI_Testall(count, requests, flag, statuses)
                            : PMPI_Waitall(count, requests, statuses);
    if (!flag || *flag)
        log_requests("done", count, handles);
    free(handles);
    return result;
}

static MPI_Status *as_list(MPI_Status *one) {
    return one == MPI_STATUS_IGNORE ? MPI_STATUSES_IGNORE : one;
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses) {
    return complete(count, array_of_requests, NULL, array_of_statuses);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    return complete(1, request, NULL, as_list(status));
}

int MPI_Testall(int count, MPI_Request array_of_requests[], int *flag,
                MPI_Status *array_of_statuses) {
    return complete(count, array_of_requests, flag, array_of_statuses);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    return complete(1, request, flag, as_list(status));
}
