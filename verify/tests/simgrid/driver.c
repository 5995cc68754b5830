// The benchmark's rounds on more ranks than a machine has, under SimGrid, which cannot load HDF5.
// Takes the arguments of `halocline bench`. run/simgrid builds and runs it.
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>

static int greatest_tag;

// The linker's --wrap sends the model's calls here.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-*)
int __wrap_MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag,
                     MPI_Comm comm, MPI_Request *request) {
    greatest_tag = hc_imax(greatest_tag, tag);
    return PMPI_Isend(data, count, type, peer, tag, comm, request);
}

// Polling costs the simulator a switch of context each time, and its non-blocking collectives send
// a message between every pair of ranks. It finds a deadlock by itself, so these block.
int __wrap_MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
    *done = 1;
    return PMPI_Wait(request, status);
}

int __wrap_MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                          MPI_Comm comm, MPI_Request *request) {
    *request = MPI_REQUEST_NULL;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

int __wrap_MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
    *request = MPI_REQUEST_NULL;
    return PMPI_Barrier(comm);
}
// NOLINTEND(bugprone-reserved-identifier,cert-*)

enum { TAG, ARENAS, HEAP, FIGURES };

// The most of any rank. All ranks share one heap, and SimGrid's own records lie in it too.
static void take_figures(const hc_job *job, int64_t figures[FIGURES]) {
    hc_barrier(MPI_COMM_WORLD);
    figures[TAG] = greatest_tag;
    figures[ARENAS] = 0;
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        figures[ARENAS] += (int64_t)hc_arena_usage_of(job->device->arena[space]).peak;
    figures[HEAP] = hc_world_get()->rank == 0 ? (int64_t)mallinfo2().uordblks : 0;
    hc_allreduce(MPI_COMM_WORLD, figures, FIGURES, MPI_INT64_T, MPI_MAX);
}

static bool play(hc_bench *bench, hc_error *error) {
    hc_checks *checks = &bench->results->checks;
    int64_t first[FIGURES] = {0}, now[FIGURES] = {0};
    bool ok = true;
    while (ok && hc_bench_goes_on(bench)) {
        ok = hc_bench_round(bench, error);
        take_figures(&bench->job, now);
        if (bench->rounds == 1)
            take_figures(&bench->job, first);
        hc_say("round %lld: tags to %lld, arenas of a rank %lld B, heap of all %lld B\n",
               (long long)bench->rounds, (long long)now[TAG], (long long)now[ARENAS],
               (long long)now[HEAP]);
    }
    hc_checks_add(checks, "tags", now[TAG] == first[TAG] && now[TAG] > 0, NAN, NAN, "do not grow");
    hc_checks_add(checks, "arenas", now[ARENAS] == first[ARENAS], NAN, NAN, "do not grow");
    return ok;
}

static void show_nothing(hc_results *results) {
    (void)results;
}

int main(int argc, char **argv) {
    hc_error error = {0};
    hc_settings *settings = hc_allocate(1, sizeof *settings);
    hc_problem problem = {0};
    hc_results results = {json_object(), .show = show_nothing};
    hc_bench bench = {&problem, {&settings->job, hc_problem_scene(&problem)}, .results = &results};
    bool ok = hc_world_start(&error) &&
              hc_settings_load(settings, "bench-eddies", argc - 1, argv + 1, &error) &&
              hc_settings_make_problem(settings, &problem, hc_world_get()->ranks, &error);
    if (ok)
        ok = hc_bench_end(&bench, hc_bench_begin(&bench, &error) && play(&bench, &error), &error);
    if (!ok)
        hc_complain("error", "%s", error.text);
    const hc_checks *checks = &results.checks;
    for (const hc_check *check = checks->check; check < checks->check + checks->count; check++)
        hc_say("%-16s %-8s %s\n", check->name, hc_outcome_name(check->status), check->detail);
    ok = ok && problem.expected.has_digest;
    hc_say("%d ranks: %s\n", hc_world_get()->ranks, ok ? "pass" : "fail");
    hc_world_stop();
    free(settings);
    return ok ? 0 : 1;
}
