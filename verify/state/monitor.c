// The monitor of a run: it watches for a blow-up, keeps the budgets, and injects faults of the
// state. Kernels only say that something is wrong; the host then finds out where.
#include "verify/state/state.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/state/kernels.h"

#include <math.h>
#include <stdlib.h>

enum { RATE, ALARM, WORDS };

// The alarm holds ALARM_TOP less the steps since the last look, shifted, and the column's index.
// So its maximum is the first column of the first step to run dry.
enum { COLUMN_BITS = 42 };
#define ALARM_TOP INT64_MAX

struct hc_monitor {
    hc_model *model;
    int every;
    hc_budget opening;
    hc_injection injection;
    bool struck;
    hc_words words;
    hc_sum *sum;

    // What the last look found.
    int64_t step;
    bool looked; // at the state as it now is
    hc_vitals vitals;
    bool blown_up;
    hc_error blow_up;
};

// Queues a search for thin columns, and leaves what it finds for the next look. A column can empty
// and fill again between two looks, and the run would go on and even conserve.
static void watch_columns(hc_monitor *monitor) {
    const hc_model *model = monitor->model;
    const hc_grid *grid = &model->grid;
    const hc_launch launch = hc_grid_launch(grid);
    const hc_word stamp = ALARM_TOP - ((model->clock.step - monitor->step) << COLUMN_BITS);
    hc_find_thin_columns(
        &launch, &(hc_find_thin_columns_args){model->field[HC_ETA].at, grid->mesh.cell.per_depth,
                                              grid->place.x, grid->place.y, grid->shape.nx, stamp,
                                              &monitor->words.word[ALARM]});
}

static bool name_thin_column(const hc_monitor *monitor, int64_t alarm, hc_error *error) {
    const hc_grid *grid = &monitor->model->grid;
    const int64_t code = ALARM_TOP - alarm, column = code % ((int64_t)1 << COLUMN_BITS);
    const int i = (int)(column % grid->shape.nx), j = (int)(column / grid->shape.nx);
    const bool here = hc_box_cells(hc_box_overlap(grid->place, (hc_box){i, j, 1, 1})) > 0;
    if (here) {
        const int64_t own = (int64_t)(j - grid->place.y) * grid->place.nx + i - grid->place.x;
        hc_fail(error, HC_EXIT_CHECK,
                "the model blew up at step %lld: eta at cell (%d, %d), on rank %d (%s), thinned a "
                "column of %g m to a tenth. There is no wetting and drying: deepen the shallows or "
                "weaken the forcing, or, if the water there is deep, shorten time.dt",
                (long long)monitor->step + (code >> COLUMN_BITS), i, j, hc_world_get()->rank,
                hc_world_get()->host, hc_shape_top(&grid->shape, grid->wet_levels[own]));
    }
    return hc_agree(monitor->model->domain->comm, !here, error);
}

typedef struct {
    double excess; // its size over its limit; infinite if it is not finite
    double value;
    hc_variable variable;
    int64_t column; // among the own ones
    int k;
} outlier;

static void search_field(hc_model *model, hc_variable v, hc_real *level, outlier *worst) {
    const hc_field field = hc_model_field(model, v.id, v.member);
    const hc_box place = model->grid.place;
    for (int k = 0; k < field.levels; k++) {
        hc_field_download(model->device, &field, k, 1, 0, level);
        for (int64_t n = 0; n < hc_box_cells(place); n++) {
            const double excess =
                isfinite(level[n]) ? fabs((double)level[n]) / v.row->limit : INFINITY;
            if (excess > worst->excess)
                *worst = (outlier){excess, level[n], v, n, k};
        }
    }
}

static bool name_worst_value(hc_model *model, hc_error *error) {
    const hc_box place = model->grid.place;
    outlier worst = {.excess = -1};
    hc_real *level = hc_allocate(hc_box_cells(model->grid.own), sizeof *level);
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);)
        search_field(model, v, level, &worst);
    free(level);
    const double greatest = hc_max_over(model->domain->comm, worst.excess);
    const int64_t holders = hc_total_over(model->domain->comm, worst.excess == greatest);
    hc_fail(error, HC_EXIT_CHECK,
            "the model blew up by step %lld: %s is %g at cell (%d, %d, %d), on rank %d (%s). If a "
            "second run fails alike, shorten time.dt; if not, suspect %s",
            (long long)model->clock.step, hc_variable_name(worst.variable, ' ').text,
            isnan(worst.value) ? NAN : worst.value, place.x + (int)(worst.column % place.nx),
            place.y + (int)(worst.column / place.nx), worst.k, hc_world_get()->rank,
            hc_world_get()->host,
            holders > 1 ? "the machine: several ranks hold such values" : "that host");
    return hc_agree(model->domain->comm, worst.excess < greatest, error);
}

// It is due at least every 2^20 steps, which is what the alarm can count.
static bool look(hc_monitor *monitor, hc_error *error) {
    hc_model *model = monitor->model;
    const hc_launch launch = hc_grid_launch(&model->grid);
    hc_word *rate = &monitor->words.word[RATE];
    hc_measure_velocity(&launch, &(hc_measure_velocity_args){
                                     model->grid.mesh, model->field[HC_U].at, model->field[HC_V].at,
                                     model->field[HC_W].at, (hc_real)hc_field_table[HC_U].limit,
                                     rate, hc_sum_begin(monitor->sum)});
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        if (v.id != HC_U && v.id != HC_V)
            hc_check_range(&launch, &(hc_check_range_args){field.at, field.levels,
                                                           (hc_real)v.row->limit, rate});
    }
    double energy;
    hc_sum_finish(monitor->sum, 1, 1, &energy);
    const hc_word *word = hc_words_read(&monitor->words);
    hc_words_clear(&monitor->words);

    // A rate is never negative, so it keeps its order without the top bit.
    int64_t found[WORDS] = {(int64_t)(word[RATE] & INT64_MAX), (int64_t)word[ALARM]};
    hc_allreduce(model->domain->comm, found, WORDS, MPI_INT64_T, MPI_MAX);
    const double fastest = hc_from_ordered_bits((hc_word)found[RATE] | hc_ordered_bits(0));
    const double volume = monitor->opening.integral[0].gross;
    monitor->vitals = (hc_vitals){fastest * model->settings.dt, volume > 0 ? energy / volume : 0};
    if (found[ALARM])
        return name_thin_column(monitor, found[ALARM], error);
    monitor->step = model->clock.step;
    return isfinite(fastest) || name_worst_value(model, error);
}

hc_monitor *hc_monitor_create(hc_model *model, const hc_monitor_settings *settings) {
    hc_monitor *monitor = hc_allocate(1, sizeof *monitor);
    *monitor = (hc_monitor){.model = model, .every = settings->every, .step = model->clock.step};
    monitor->opening = hc_budget_open(model);
    monitor->injection = hc_injection_plan(model, settings->last_step, settings->seed);
    monitor->words = hc_words_create(model->device, WORDS);
    monitor->sum = hc_sum_create(model->domain, 1);
    watch_columns(monitor);
    return monitor;
}

void hc_monitor_destroy(hc_monitor *monitor) {
    hc_words_destroy(&monitor->words);
    hc_sum_destroy(monitor->sum);
    free(monitor->opening.integral);
    free(monitor);
}

bool hc_monitor_look(hc_monitor *monitor, hc_vitals *vitals, hc_error *error) {
    if (!monitor->looked && !monitor->blown_up)
        monitor->blown_up = !look(monitor, &monitor->blow_up);
    monitor->looked = true;
    if (vitals)
        *vitals = monitor->vitals;
    if (monitor->blown_up)
        *error = monitor->blow_up;
    return !monitor->blown_up;
}

bool hc_monitor_step(hc_monitor *monitor, hc_error *error) {
    monitor->looked = false;
    watch_columns(monitor);
    // One step spreads a NaN to every field, so a planted one is looked for at once. The report
    // can then be compared with where it was planted.
    const bool struck = hc_inject(&monitor->injection, monitor->model);
    monitor->struck |= struck;
    if (monitor->every == 0)
        return true;
    const bool due = monitor->model->clock.step % monitor->every == 0 ||
                     (struck && monitor->injection.fault == HC_FAULT_NAN);
    return !due || hc_monitor_look(monitor, NULL, error);
}

bool hc_monitor_has_injected(const hc_monitor *monitor) {
    return monitor->struck;
}

void hc_monitor_check(hc_monitor *monitor, hc_checks *checks) {
    hc_error error;
    const bool healthy = hc_monitor_look(monitor, NULL, &error);
    hc_checks_add(checks, "no blow-up", healthy, !healthy, 0, "%s",
                  healthy ? "no value is absurd, and no column has run dry" : error.text);
    hc_budget_check(&monitor->opening, monitor->model, healthy ? NULL : "the model blew up",
                    checks);
}
