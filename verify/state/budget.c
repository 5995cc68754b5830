// The budgets of volume and of every tracer, and the check that a uniform tracer stays so.
#include "verify/state/budget.h"

#include "comm/collective.h"
#include "comm/sum.h"
#include "verify/state/kernels.h"
#include "verify/state/state.h"

#include <math.h>
#include <stdlib.h>

// A step rounds each cell by up to half a last place, and at worst every error has one sign, as
// when increments are too small to register. The constant covers the rounding of the stocks.
static double drift_limit(int64_t steps) {
    return HC_EPSILON * (16 + (double)steps / 2);
}

// `tracer` is -1 for the volume.
static hc_stock take_stock(hc_model *model, int tracer, hc_sum *sum, hc_words *extremes) {
    hc_take_stock_args args = {model->grid.mesh, model->surface_fields.eta.at,
                               .sums = hc_sum_begin(sum), .extremes = extremes->word};
    if (tracer >= 0)
        args.tracer = hc_field_member(&model->tracers, tracer, NULL).at;
    if (tracer >= 0 && tracer < model->added.members && model->added.data)
        args.added = hc_field_member(&model->added, tracer, NULL).at;
    const hc_launch launch = hc_grid_launch(&model->grid);
    hc_words_clear(extremes);
    hc_take_stock(&launch, &args);

    double total[HC_STOCK_SUMS], extreme[2];
    hc_sum_finish(sum, HC_STOCK_SUMS, 1, total);
    const hc_word *rank = hc_words_read(extremes);
    for (int n = 0; n < 2; n++)
        extreme[n] = rank[n] ? hc_value_of_rank(rank[n]) : -INFINITY;
    hc_allreduce(model->domain->comm, extreme, 2, MPI_DOUBLE, MPI_MAX);
    return (hc_stock){total[HC_STOCK_NET], total[HC_STOCK_GROSS], total[HC_STOCK_ADDED],
                      -extreme[1], extreme[0]};
}

hc_budget hc_budget_open(hc_model *model) {
    const int count = 1 + model->tracers.members;
    const hc_budget budget = {model->clock.step, hc_allocate(count, sizeof(hc_stock))};
    hc_sum *sum = hc_sum_create(model->domain, HC_STOCK_SUMS);
    hc_words extremes = hc_words_create(model->device, 2);
    for (int n = 0; n < count; n++)
        budget.stock[n] = take_stock(model, n - 1, sum, &extremes);
    hc_words_destroy(&extremes);
    hc_sum_destroy(sum);
    return budget;
}

void hc_budget_destroy(hc_budget *budget) {
    free(budget->stock);
    budget->stock = NULL;
}

static void check_drift(const char *name, hc_stock before, hc_stock now, int64_t steps,
                        hc_checks *checks) {
    if (before.gross == 0 && now.gross == 0) {
        hc_checks_skip(checks, name, "it is zero everywhere");
        return;
    }
    const double change = (now.net - before.net) / (fmax(before.gross, now.gross) + now.added);
    const double limit = drift_limit(steps);
    hc_checks_add(checks, name, fabs(change) <= limit, fabs(change), limit,
                  "the total%s changed by %.1e of itself in %lld steps",
                  now.added > 0 ? ", less its sources," : "", change, (long long)steps);
}

// A scheme can conserve a total and still stir a uniform tracer, if the transport that carries it
// is not quite the one that moved the surface.
static void check_uniform(const hc_model *model, const hc_stock *before, const hc_stock *now,
                          hc_checks *checks) {
    int worst = -1;
    double spread = -1;
    for (int n = 0; n < model->tracers.members; n++) {
        const double value = before[n].least;
        const double strayed = fmax(fabs(now[n].greatest - value), fabs(now[n].least - value));
        if (before[n].greatest == value && now[n].added == 0 && strayed > spread) {
            worst = n;
            spread = strayed;
        }
    }
    if (worst < 0)
        hc_checks_skip(checks, "uniform tracer", "no tracer without sources starts uniform");
    else
        hc_checks_add(checks, "uniform tracer", spread == 0, spread, 0,
                      "%s started as %g everywhere and strayed by %.1e",
                      hc_state_field_of(model, HC_STATE_TRACERS + worst).name, before[worst].least,
                      spread);
}

void hc_budget_check(const hc_budget *opening, hc_model *model, const char *why_not,
                     hc_checks *checks) {
    static const char *const names[1 + HC_FIRST_PASSIVE] = {"volume", "heat", "salt"};
    const int64_t steps = model->clock.step - opening->step;
    if (!why_not && steps == 0)
        why_not = "no step was taken";
    hc_budget now = hc_budget_open(model);
    for (int n = 0; n <= model->tracers.members; n++) {
        const hc_state_field tracer = hc_state_field_of(model, HC_STATE_TRACERS + n - 1);
        const char *name = n <= HC_FIRST_PASSIVE ? names[n] : tracer.name;
        if (why_not)
            hc_checks_skip(checks, name, why_not);
        else
            check_drift(name, opening->stock[n], now.stock[n], steps, checks);
    }
    if (why_not)
        hc_checks_skip(checks, "uniform tracer", why_not);
    else
        check_uniform(model, opening->stock + 1, now.stock + 1, checks);
    hc_budget_destroy(&now);
}
