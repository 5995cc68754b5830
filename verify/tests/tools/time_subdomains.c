// Times each subdomain of a job alone, so that one machine shows the balance of many ranks.
//
//     mpiexec -n 64 time_subdomains DECK [k=v ...] [versus k=v ...]...
//
// Each `versus` adds a job with more keys, and the jobs take turns. A rank steps while all others
// sleep, and sends nothing. Its time is that of a rank which never waits: the kernels, the packing
// and the wide halo of the substeps. Its fields soon mean nothing.
#include "app/files/files.h"
#include "comm/runtime.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { MOST_JOBS = 8, MOST_WORDS = 64, TURNS = 9, STEPS = 4 };

static bool alone;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Isend(buf, count, datatype, alone ? MPI_PROC_NULL : dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Irecv(buf, count, datatype, alone ? MPI_PROC_NULL : source, tag, comm, request);
}

typedef struct {
    hc_settings settings;
    hc_inputs inputs;
    hc_job job;
    double seconds; // of this rank's fastest step
} timed_job;

static void create(timed_job *t, int count, char **words) {
    hc_error error;
    if (!hc_settings_load(&t->settings, NULL, count, words, &error))
        hc_fatal(error.status, "%s", error.text);
    if (!hc_has_substeps(&t->settings.job.model) || t->settings.job.comm.method != HC_METHOD_ISEND)
        hc_fatal(HC_EXIT_INPUT, "a rank can step alone only with substeps and comm.method=isend");
    t->job = hc_job_of(&t->settings, &t->inputs);
    if (!hc_job_create(&t->job, MPI_COMM_WORLD, &error) || !hc_job_start(&t->job, &error) ||
        !hc_model_step(t->job.model, &error))
        hc_fatal(error.status, "%s", error.text);
    hc_model_settle(t->job.model);
    t->seconds = INFINITY;
}

static void step_alone(timed_job *t) {
    hc_error unused; // only a solver can fail
    alone = true;
    for (int step = 0; step < STEPS; step++) {
        const double start = hc_now();
        hc_model_step(t->job.model, &unused);
        hc_model_settle(t->job.model);
        t->seconds = fmin(t->seconds, hc_now() - start);
    }
    alone = false;
}

static void sleep_until_all_are_here(void) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done; usleep(50000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void print_times(const timed_job *t, int number) {
    const hc_partition *partition = &t->job.domain->partition;
    double *seconds = hc_gather(MPI_COMM_WORLD, &t->seconds, sizeof t->seconds);
    const int ranks = hc_world_get()->ranks;
    double slowest = 0, sum = 0;
    for (int rank = 0; seconds && rank < ranks; rank++) {
        const hc_box box = hc_partition_box(partition, rank);
        printf("  rank %d: %d x %d from %d, %d: %.1f us\n", rank, box.nx, box.ny, box.x, box.y,
               1e6 * seconds[rank]);
        slowest = fmax(slowest, seconds[rank]);
        sum += seconds[rank];
    }
    if (seconds)
        printf("job %d on %d x %d ranks: slowest %.1f us, mean %.1f us\n", number, partition->px,
               partition->py, 1e6 * slowest, 1e6 * sum / ranks);
    free(seconds);
}

int main(int argc, char **argv) {
    static timed_job jobs[MOST_JOBS];
    hc_error error;
    if (!hc_world_start(&error))
        hc_fatal(error.status, "%s", error.text);
    char *words[MOST_WORDS];
    int count = 0, length = 0, common = 0;
    for (int n = 1; n <= argc; n++) {
        if (count == MOST_JOBS || length == MOST_WORDS)
            hc_fatal(HC_EXIT_INPUT, "there are too many arguments");
        if (n < argc && strcmp(argv[n], "versus") != 0) {
            words[length++] = argv[n];
            continue;
        }
        common = count == 0 ? length : common;
        create(&jobs[count++], length, words);
        length = common;
    }

    const int lock = open("/proc/self/exe", O_RDONLY);
    for (int turn = 0; turn < TURNS; turn++) {
        sleep_until_all_are_here();
        flock(lock, LOCK_EX);
        for (int n = 0; n < count; n++)
            step_alone(&jobs[n]);
        flock(lock, LOCK_UN);
    }
    sleep_until_all_are_here();
    for (int n = 0; n < count; n++) {
        print_times(&jobs[n], n);
        hc_job_destroy(&jobs[n].job);
    }
    hc_world_stop();
    return 0;
}
