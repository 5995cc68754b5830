// The watch for a blow-up. Kernels only say that something is wrong; the host then finds out where.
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

hc_watch hc_watch_create(hc_model *model) {
    return (hc_watch){model, hc_words_create(model->device, WORDS), hc_sum_create(model->domain, 1),
                      model->clock.step};
}

void hc_watch_destroy(hc_watch *watch) {
    hc_words_destroy(&watch->words);
    hc_sum_destroy(watch->sum);
}

void hc_watch_columns(hc_watch *watch) {
    const hc_model *model = watch->model;
    const hc_grid *grid = &model->grid;
    const hc_launch launch = hc_grid_launch(grid);
    const hc_word stamp = ALARM_TOP - ((model->clock.step - watch->step) << COLUMN_BITS);
    hc_find_thin_columns(
        &launch, &(hc_find_thin_columns_args){model->field[HC_ETA].at, grid->mesh.cell.per_depth,
                                              grid->place.x, grid->place.y, grid->shape.nx, stamp,
                                              &watch->words.word[ALARM]});
}

static bool name_thin_column(const hc_watch *watch, int64_t alarm, hc_error *error) {
    const hc_grid *grid = &watch->model->grid;
    const int64_t code = ALARM_TOP - alarm, column = code % ((int64_t)1 << COLUMN_BITS);
    const int i = (int)(column % grid->shape.nx), j = (int)(column / grid->shape.nx);
    const bool here = hc_box_cells(hc_box_overlap(grid->place, (hc_box){i, j, 1, 1})) > 0;
    if (here) {
        const int64_t own = (int64_t)(j - grid->place.y) * grid->place.nx + i - grid->place.x;
        hc_fail(error, HC_EXIT_CHECK,
                "the model blew up at step %lld: eta at cell (%d, %d), on rank %d (%s), thinned a "
                "column of %g m to a tenth. There is no wetting and drying: deepen the shallows or "
                "weaken the forcing, or, if the water there is deep, shorten time.dt",
                (long long)watch->step + (code >> COLUMN_BITS), i, j, watch->model->domain->rank,
                hc_world_get()->host, hc_shape_top(&grid->shape, grid->wet_levels[own]));
    }
    return hc_agree(watch->model->domain->comm, !here, error);
}

typedef struct {
    double excess; // its size over its limit; infinite if it is not finite
    double value;
    hc_variable variable;
    int i, j, k;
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
                *worst = (outlier){excess,
                                   level[n],
                                   v,
                                   place.x + (int)(n % place.nx),
                                   place.y + (int)(n / place.nx),
                                   k};
        }
    }
}

static bool name_worst_value(hc_model *model, hc_error *error) {
    outlier worst = {.excess = -1};
    hc_real *level = hc_allocate(hc_box_cells(model->grid.own), sizeof *level);
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);)
        search_field(model, v, level, &worst);
    free(level);
    double greatest = worst.excess;
    hc_allreduce(model->domain->comm, &greatest, 1, MPI_DOUBLE, MPI_MAX);
    int holders = worst.excess == greatest;
    hc_allreduce(model->domain->comm, &holders, 1, MPI_INT, MPI_SUM);
    hc_fail(error, HC_EXIT_CHECK,
            "the model blew up by step %lld: %s is %g at cell (%d, %d, %d), on rank %d (%s). If a "
            "second run fails alike, shorten time.dt; if not, suspect %s",
            (long long)model->clock.step, hc_variable_name(worst.variable, ' ').text,
            isnan(worst.value) ? NAN : worst.value, worst.i, worst.j, worst.k, model->domain->rank,
            hc_world_get()->host,
            holders > 1 ? "the machine: several ranks hold such values" : "that host");
    return hc_agree(model->domain->comm, worst.excess < greatest, error);
}

bool hc_watch_look(hc_watch *watch, hc_error *error) {
    hc_model *model = watch->model;
    const hc_launch launch = hc_grid_launch(&model->grid);
    hc_word *rate = &watch->words.word[RATE];
    hc_measure_velocity(&launch,
                        &(hc_measure_velocity_args){
                            model->grid.mesh, model->field[HC_U].at, model->field[HC_V].at,
                            (hc_real)hc_field_table[HC_U].limit, rate, hc_sum_begin(watch->sum)});
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        if (v.id != HC_U && v.id != HC_V)
            hc_check_range(&launch, &(hc_check_range_args){field.at, field.levels,
                                                           (hc_real)v.row->limit, rate});
    }
    hc_sum_finish(watch->sum, 1, 1, &watch->energy);
    const hc_word *word = hc_words_read(&watch->words);
    hc_words_clear(&watch->words);

    // A rate is never negative, so it keeps its order without the top bit.
    int64_t found[WORDS] = {(int64_t)(word[RATE] & INT64_MAX), (int64_t)word[ALARM]};
    hc_allreduce(model->domain->comm, found, WORDS, MPI_INT64_T, MPI_MAX);
    watch->rate = hc_from_ordered_bits((hc_word)found[RATE] | hc_ordered_bits(0));
    if (found[ALARM])
        return name_thin_column(watch, found[ALARM], error);
    watch->step = model->clock.step;
    return isfinite(watch->rate) || name_worst_value(model, error);
}
