// Finds the ranks whose back end or halo path is not that of the others.
#include "app/alike.h"

#include "comm/collective.h"
#include "comm/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATHS = HC_PATH_DIRECT + 1, KINDS = (HC_BACKEND_EMULATED + 1) * PATHS, LISTED_HOSTS = 6 };

typedef struct {
    int kind;
    char host[HC_HOST_SIZE];
} member;

#define APPEND(error, ...)                                                                         \
    snprintf((error)->text + strlen((error)->text), sizeof(error)->text - strlen((error)->text),   \
             __VA_ARGS__)

static void describe(int kind, int count, const member *all, int ranks, hc_error *error) {
    APPEND(error, "; %d with %s and %s halos, on", count, hc_backend_name(kind / PATHS),
           hc_halo_path_name(kind % PATHS));
    const char *last = "";
    for (int rank = 0, listed = 0; rank < ranks && listed <= LISTED_HOSTS; rank++)
        if (all[rank].kind == kind && strcmp(all[rank].host, last) != 0) {
            last = all[rank].host;
            if (listed++ < LISTED_HOSTS)
                APPEND(error, " %s (rank %d)", last, rank);
            else
                APPEND(error, " and more");
        }
}

bool hc_check_alike(const hc_domain *domain, hc_error *error) {
    member own = {(int)(domain->device->settings.backend * PATHS + domain->path)};
    int count[KINDS] = {0};
    count[own.kind] = 1;
    hc_allreduce(domain->comm, count, KINDS, MPI_INT, MPI_SUM);
    if (count[own.kind] == domain->ranks)
        return true;
    memcpy(own.host, hc_world_get()->host, sizeof own.host);
    member *all = hc_gather(domain->comm, &own, sizeof own);
    hc_fail(error, HC_EXIT_SYSTEM,
            "the ranks differ in back end or halo path, so check the odd hosts' GPUs and MPI, or "
            "leave them out");
    for (int kind = 0; all && kind < KINDS; kind++)
        if (count[kind] > 0)
            describe(kind, count[kind], all, domain->ranks, error);
    free(all);
    return hc_agree(domain->comm, false, error);
}
