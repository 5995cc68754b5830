// The watch for a blow-up. Kernels only say that something is wrong; the host then finds out where.
#include "verify/state/watch.h"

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

void hc_watch_sound(hc_watch *watch) {
    const hc_model *model = watch->model;
    const hc_grid *grid = &model->grid;
    const hc_launch launch = hc_grid_launch(grid);
    const hc_word stamp = ALARM_TOP - ((model->clock.step - watch->step) << COLUMN_BITS);
    hc_sound(&launch, &(hc_sound_args){model->surface_fields.eta.at, grid->mesh.cell.per_depth,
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
    double excess; // its size over what is absurd; infinite if it is not finite
    double value;
    int field, i, j, k;
} suspect;

static void search_field(hc_model *model, int field, hc_real *level, suspect *worst) {
    const hc_state_field one = hc_state_field_of(model, field);
    const hc_box place = model->grid.place;
    const double absurd = field == HC_STATE_ETA      ? HC_ABSURD_HEIGHT
                          : field < HC_STATE_TRACERS ? HC_ABSURD_SPEED
                                                     : HC_ABSURD_TRACER;
    for (int k = 0; k < one.field.levels; k++) {
        hc_field_download(model->device, &one.field, k, 1, 0, level);
        for (int64_t n = 0; n < hc_box_cells(place); n++) {
            const double excess = isfinite(level[n]) ? fabs((double)level[n]) / absurd : INFINITY;
            if (excess > worst->excess)
                *worst = (suspect){excess,
                                   level[n],
                                   field,
                                   place.x + (int)(n % place.nx),
                                   place.y + (int)(n / place.nx),
                                   k};
        }
    }
}

static bool name_worst_value(hc_model *model, hc_error *error) {
    suspect worst = {0};
    hc_real *level = hc_allocate(hc_box_cells(model->grid.own), sizeof *level);
    for (int field = 0; field < hc_state_count(model); field++)
        search_field(model, field, level, &worst);
    free(level);
    double greatest = worst.excess;
    hc_allreduce(model->domain->comm, &greatest, 1, MPI_DOUBLE, MPI_MAX);
    int holders = worst.excess == greatest;
    hc_allreduce(model->domain->comm, &holders, 1, MPI_INT, MPI_SUM);
    hc_fail(error, HC_EXIT_CHECK,
            "the model blew up by step %lld: %s is %g at cell (%d, %d, %d), on rank %d (%s). If a "
            "second run fails alike, shorten time.dt; if not, suspect %s",
            (long long)model->clock.step, hc_state_field_of(model, worst.field).name,
            isnan(worst.value) ? NAN : worst.value, worst.i, worst.j, worst.k, model->domain->rank,
            hc_world_get()->host,
            holders > 1 ? "the machine: several ranks hold such values" : "that host");
    return hc_agree(model->domain->comm, worst.excess < greatest, error);
}

bool hc_watch_look(hc_watch *watch, hc_error *error) {
    hc_model *model = watch->model;
    const hc_launch launch = hc_grid_launch(&model->grid);
    hc_survey(&launch,
              &(hc_survey_args){model->grid.mesh, model->surface_fields.eta.at, model->u.at,
                                model->v.at, model->tracers.at, model->tracers.members,
                                &watch->words.word[RATE], hc_sum_begin(watch->sum)});
    hc_sum_finish(watch->sum, 1, 1, &watch->energy);
    const hc_word *word = hc_words_read(&watch->words);
    hc_words_clear(&watch->words);

    // A rate is never negative, so it keeps its order without the top bit.
    int64_t found[WORDS] = {(int64_t)(word[RATE] & INT64_MAX), (int64_t)word[ALARM]};
    hc_allreduce(model->domain->comm, found, WORDS, MPI_INT64_T, MPI_MAX);
    watch->rate = hc_value_of_rank((hc_word)found[RATE] | hc_rank_of(0));
    if (found[ALARM])
        return name_thin_column(watch, found[ALARM], error);
    watch->step = model->clock.step;
    return isfinite(watch->rate) || name_worst_value(model, error);
}
