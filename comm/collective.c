// Collectives, each with a deadline. Most are the non-blocking call and a wait that polls.
#include "comm/collective.h"

#include "comm/runtime.h"
#include "memory/arena.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool hc_mpi_has_started(void) {
    int started;
    MPI_Initialized(&started);
    return started;
}

int hc_rank_in(MPI_Comm comm) {
    int rank = 0;
    if (hc_mpi_has_started())
        MPI_Comm_rank(comm, &rank);
    return rank;
}

int hc_size_of(MPI_Comm comm) {
    int size = 1;
    if (hc_mpi_has_started())
        MPI_Comm_size(comm, &size);
    return size;
}

int hc_translate_rank(int rank, MPI_Comm from, MPI_Comm to) {
    MPI_Group groups[2];
    int translated;
    MPI_Comm_group(from, &groups[0]);
    MPI_Comm_group(to, &groups[1]);
    MPI_Group_translate_ranks(groups[0], 1, &rank, groups[1], &translated);
    MPI_Group_free(&groups[0]);
    MPI_Group_free(&groups[1]);
    return translated;
}

void hc_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type, MPI_Op op) {
    if (!hc_mpi_has_started())
        return;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, comm, &request);
    hc_wait(1, &request, "a reduction");
}

static void allreduce_blocking(MPI_Comm comm, void *values, int count, MPI_Datatype type,
                               MPI_Op op) {
    static const hc_peer_wait reduction = {"a blocking reduction", "comm.reduction=polled"};
    hc_peer_wait_begin(&reduction);
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm);
    hc_blocking_end();
}

// The ranks must agree, because a blocking call never matches a non-blocking one.
hc_reducer *hc_choose_reducer(MPI_Comm comm, hc_reduction wanted) {
    const bool polls =
        wanted == HC_REDUCTION_AUTO ? hc_world_get()->crowded : wanted == HC_REDUCTION_POLLED;
    return hc_total_over(comm, polls) > 0 ? hc_allreduce : allreduce_blocking;
}

double hc_max_over(MPI_Comm comm, double value) {
    hc_allreduce(comm, &value, 1, MPI_DOUBLE, MPI_MAX);
    return value;
}

int64_t hc_total_over(MPI_Comm comm, int64_t count) {
    hc_allreduce(comm, &count, 1, MPI_INT64_T, MPI_SUM);
    return count;
}

void hc_broadcast(MPI_Comm comm, void *data, int bytes, int root) {
    if (hc_world_get()->ranks == 1)
        return;
    MPI_Request request;
    MPI_Ibcast(data, bytes, MPI_BYTE, root, comm, &request);
    hc_wait(1, &request, "a broadcast");
}

void hc_barrier(MPI_Comm comm) {
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    hc_wait(1, &request, "a barrier");
}

void hc_all_to_all(MPI_Comm comm, const void *out, void *in, int bytes) {
    MPI_Request request;
    MPI_Ialltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, comm, &request);
    hc_wait(1, &request, "an all-to-all");
}

// The barrier comes first because it can name a missing rank, which the watchdog cannot.
void hc_blocking_collective_begin(MPI_Comm comm, const char *what) {
    hc_barrier(comm);
    hc_peer_wait_begin(&(hc_peer_wait){what});
}

static MPI_Comm split(MPI_Comm comm, int colour, int key) {
    MPI_Comm part;
    hc_blocking_collective_begin(comm, "the making of a communicator");
    MPI_Comm_split(comm, colour, key, &part);
    hc_blocking_end();
    return part;
}

MPI_Comm hc_split(MPI_Comm comm, int colour) {
    return split(comm, colour, hc_rank_in(comm));
}

// Ranks with equal keys keep their order, so the second split sorts within the order of the first.
MPI_Comm hc_deal_over_nodes(void) {
    MPI_Comm by_node = split(MPI_COMM_WORLD, 0, hc_world_get()->node);
    MPI_Comm dealt = split(by_node, 0, hc_world_get()->node_rank);
    hc_comm_free(&by_node);
    return dealt;
}

MPI_Comm hc_split_by_node(MPI_Comm comm) {
    MPI_Comm node;
    hc_blocking_collective_begin(comm, "the making of a communicator");
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, hc_rank_in(comm), MPI_INFO_NULL, &node);
    hc_blocking_end();
    return node;
}

void hc_comm_free(MPI_Comm *comm) {
    if (*comm != MPI_COMM_NULL)
        MPI_Comm_free(comm);
}

bool hc_agree(MPI_Comm comm, bool ok, hc_error *error) {
    if (hc_world_get()->ranks == 1)
        return ok;
    int first_to_fail = ok ? INT_MAX : hc_rank_in(comm);
    hc_allreduce(comm, &first_to_fail, 1, MPI_INT, MPI_MIN);
    if (first_to_fail != INT_MAX)
        hc_broadcast(comm, error, sizeof *error, first_to_fail);
    return first_to_fail == INT_MAX;
}

// Gathers `*count` entries from each rank to rank 0, which gets their total in `*count`.
static char *gather_entries(MPI_Comm comm, const char *entries, int *count, int bytes) {
    const int sources = hc_rank_in(comm) == 0 ? hc_size_of(comm) : 0, mine = *count;
    int *counts = hc_allocate(2 * (size_t)sources + 1, sizeof *counts), *starts = counts + sources;
    MPI_Request request;
    MPI_Igather(&mine, 1, MPI_INT, counts, 1, MPI_INT, 0, comm, &request);
    hc_wait(1, &request, "a gather");
    for (int n = 0; n < sources; n++)
        starts[n + 1] = starts[n] + counts[n];
    *count = starts[sources];

    char *all = sources ? hc_allocate(*count, bytes) : NULL;
    MPI_Datatype entry;
    MPI_Type_contiguous(bytes, MPI_BYTE, &entry);
    MPI_Type_commit(&entry);
    MPI_Igatherv(entries, mine, entry, all, counts, starts, entry, 0, comm, &request);
    hc_wait(1, &request, "a gather");
    MPI_Type_free(&entry);
    free(counts);
    return all;
}

// An entry is a rank and its record, since a node's ranks need not be consecutive.
static void *in_rank_order(const char *entries, int count, size_t bytes) {
    char *records = hc_allocate(count, bytes);
    for (int n = 0, rank; n < count; n++, entries += sizeof rank + bytes) {
        memcpy(&rank, entries, sizeof rank);
        memcpy(records + rank * bytes, entries + sizeof rank, bytes);
    }
    return records;
}

// A sender is done as soon as its message is away. Without the closing barrier it could start the
// next gather at once, and messages that the root has not yet asked for would pile up there.
void *hc_gather(MPI_Comm comm, const void *record, int bytes) {
    const int rank = hc_rank_in(comm), entry_bytes = (int)sizeof rank + bytes;
    char *entry = hc_allocate(1, entry_bytes), *of_job = NULL;
    memcpy(entry, &rank, sizeof rank);
    memcpy(entry + sizeof rank, record, bytes);

    int count = 1;
    MPI_Comm node = hc_split_by_node(comm);
    MPI_Comm leaders = hc_split(comm, hc_rank_in(node) == 0 ? 0 : MPI_UNDEFINED);
    char *of_node = gather_entries(node, entry, &count, entry_bytes);
    if (leaders != MPI_COMM_NULL)
        of_job = gather_entries(leaders, of_node, &count, entry_bytes);
    hc_comm_free(&leaders);
    hc_comm_free(&node);
    hc_barrier(comm);

    void *records = of_job ? in_rank_order(of_job, count, bytes) : NULL;
    free(entry);
    free(of_node);
    free(of_job);
    return records;
}

void hc_gather_unpaced(MPI_Comm comm, int64_t word, int64_t *words) {
    MPI_Request request;
    MPI_Igather(&word, 1, MPI_INT64_T, words, 1, MPI_INT64_T, 0, comm, &request);
    hc_wait(1, &request, "a gather");
}
