// One short, monitored run on the first ranks of the stage.
#include "verify/stage/trial.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/digest.h"
#include "verify/halo_check.h"
#include "verify/monitor.h"

static int ranks_that_fit(const hc_model_settings *settings, int ranks) {
    const hc_partition_request any = {0};
    hc_partition partition;
    hc_error unused;
    for (; ranks > 1; ranks--)
        if (hc_partition_create(&partition, &settings->shape, ranks, hc_model_halo(settings), &any,
                                &unused)) {
            hc_partition_destroy(&partition);
            break;
        }
    return ranks;
}

static bool halos_are_right(const hc_trial *trial, hc_model *model, hc_checks *checks) {
    bool right = true;
    if (trial->halos >= HC_HALOS_OF_THE_MODEL)
        right &= hc_halo_verdict_add(checks, "halos",
                                     hc_halo_check(model->domain, model->plans, model->plan_count));
    if (trial->halos >= HC_HALOS_OF_EVERY_TYPE)
        right &= hc_halo_verdict_add(checks, "halos of every type",
                                     hc_halo_check_matrix(model->domain, model->grid.layout.halo));
    return right;
}

// A blow-up or a solver that fails is a failed check. Only a failure to save is an error.
static bool take_steps(const hc_stage *stage, hc_trial *trial, hc_model *model, hc_checks *checks,
                       hc_error *error) {
    const hc_monitor_settings settings = {stage->watch_every, model->clock.step + trial->steps,
                                          trial->seed};
    hc_monitor *monitor = hc_monitor_create(model, &settings);
    bool solved = true, sound = true, saved = true;
    hc_error failure;
    for (int step = 1; step <= trial->steps && solved && sound && saved; step++) {
        solved = hc_model_step(model, &failure);
        sound = !solved || hc_monitor_step(monitor, &failure);
        if (solved && sound && step == trial->save_after)
            saved = stage->workshop.save(stage->workshop.context, error);
    }
    hc_model_settle(model);
    if (!solved)
        hc_checks_add(checks, "free-surface solver", false, 1, 0, "%s", failure.text);
    hc_monitor_finish(monitor, checks);
    trial->outcome.finished = solved && hc_monitor_look(monitor, NULL, &failure);
    if (trial->outcome.finished)
        trial->outcome.digest = hc_digest(model);
    hc_monitor_destroy(monitor);
    return saved;
}

static bool run(const hc_stage *stage, hc_trial *trial, hc_checks *checks, hc_error *error) {
    const hc_workshop *workshop = &stage->workshop;
    hc_model *model = workshop->build(workshop->context, &trial->recipe, error);
    bool ok = model != NULL;
    if (ok) {
        const hc_domain *domain = model->domain;
        trial->outcome = (hc_trial_outcome){domain->ranks, domain->partition.px,
                                            domain->partition.py, model->device->settings.backend};
        if (domain->rank == hc_imin(trial->faulty_rank, domain->ranks - 1))
            hc_fault_set(trial->fault);
        if (halos_are_right(trial, model, checks))
            ok = workshop->start(workshop->context, error) &&
                 take_steps(stage, trial, model, checks, error);
        hc_fault_set(HC_FAULT_NONE);
    }
    workshop->discard(workshop->context);
    return ok;
}

// The first `count` ranks get a communicator of their own, and the others MPI_COMM_NULL.
static MPI_Comm first_ranks(MPI_Comm comm, int count) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm first;
    hc_barrier(comm); // wait here, where a silent rank is named, and not in the split
    hc_blocking_begin("MPI_Comm_split");
    MPI_Comm_split(comm, rank < count ? 0 : MPI_UNDEFINED, rank, &first);
    hc_blocking_end();
    return first;
}

static void share_checks(MPI_Comm comm, hc_checks *checks) {
    int count = checks->count;
    hc_broadcast(comm, &count, sizeof count, 0);
    while (checks->count < count)
        hc_checks_skip(checks, "", "");
    hc_broadcast(comm, checks->check, count * (int)sizeof(hc_check), 0);
}

bool hc_trial_run(const hc_stage *stage, hc_trial *trial, hc_checks *checks, hc_error *error) {
    int all;
    MPI_Comm_size(stage->comm, &all);
    const hc_model_settings *own = trial->recipe.settings;
    int ranks = hc_imin(trial->ranks, all);
    if (own || ranks < all || !stage->whole_job)
        ranks = ranks_that_fit(own ? own : stage->deck, ranks);

    trial->recipe.comm = ranks == all ? stage->comm : first_ranks(stage->comm, ranks);
    const bool idle = trial->recipe.comm == MPI_COMM_NULL;
    const bool ok = hc_agree(stage->comm, idle || run(stage, trial, checks, error), error);
    if (ranks < all) {
        hc_broadcast(stage->comm, &trial->outcome, sizeof trial->outcome, 0);
        share_checks(stage->comm, checks);
        if (!idle)
            MPI_Comm_free(&trial->recipe.comm);
    }
    return ok;
}
