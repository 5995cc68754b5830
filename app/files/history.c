// Which records of earlier runs a restart carries over into its output, and from which file.
//
// If the run that wrote the checkpoint ended well, its records are in the output file. If it was
// killed they are in its draft, which is known by having the same settings as the checkpoint.
#include "app/files/format.h"

#include "comm/collective.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const hc_model *model;
    const char *settings;
    const hc_origin *origin;
} restart;

// What one file holds.
typedef struct {
    int64_t records, last_step;
    int64_t before, last_before; // the records up to the checkpoint's step, and their last step
    bool wrote_checkpoint;
    bool same_course; // this run would write the same records after the checkpoint
} survey;

void hc_numbered_name(const char *path, const char *word, int number, char name[HC_PATH_BYTES]) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%s-%d", word, number);
    hc_draft_name(path, suffix, name);
}

// Cuts `count` down to what could be read.
static void *read_series(const hc_hdf *file, const char *name, hid_t type, int64_t *count) {
    hsize_t size[H5S_MAX_RANK];
    const hid_t dataset = H5Dopen2(file->id, name, H5P_DEFAULT);
    int64_t found = hc_hdf_extent(dataset, size) == 1 ? (int64_t)size[0] : 0;
    void *values = hc_allocate(found + 1, H5Tget_size(type));
    if (found > 0 && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        found = 0;
    H5Dclose(dataset);
    *count = found < *count ? found : *count;
    return values;
}

hc_timeline hc_timeline_read(const hc_hdf *file) {
    hc_timeline timeline = {.count = INT64_MAX};
    timeline.step = read_series(file, "step", H5T_NATIVE_INT64, &timeline.count);
    timeline.time = read_series(file, "time", H5T_NATIVE_DOUBLE, &timeline.count);
    return timeline;
}

static survey survey_records(const hc_hdf *file, const restart *run) {
    const hc_clock *clock = &run->origin->clock;
    const double dt = run->model->settings.dt;
    char *settings = hc_hdf_get_text(file->id, "settings");
    survey found = {.last_step = -1, .last_before = -1};
    found.wrote_checkpoint = hc_same_settings(settings, run->origin->settings, false);
    found.same_course = hc_same_settings(settings, run->settings, true);
    const hc_timeline timeline = hc_timeline_read(file);

    // A record that a kill cut short has no step yet.
    for (int64_t n = 0; n < timeline.count && timeline.step[n] > found.last_step; n++) {
        found.records = n + 1, found.last_step = timeline.step[n];
        const int64_t ahead = found.last_step - clock->step;
        if (ahead <= 0)
            found.before = found.records, found.last_before = found.last_step;
        else if (fabs(clock->time + (double)ahead * dt - timeline.time[n]) > 1e-3 * dt)
            found.same_course = false;
    }
    free(timeline.step);
    free(timeline.time);
    free(settings);
    return found;
}

static bool survey_file(const char *path, const restart *run, survey *found, hc_error *error) {
    hc_hdf file = hc_hdf_named("output.file", path, MPI_COMM_SELF);
    const bool ok =
        hc_hdf_open(&file, error) && hc_header_check(&file, "output", &run->model->settings, error);
    if (ok)
        *found = survey_records(&file, run);
    hc_hdf_close(&file);
    return ok;
}

static bool choose(hc_history *history, const char *path, const restart *run, hc_error *error) {
    survey file = {0};
    const bool exists = access(path, F_OK) == 0;
    const bool fits = !exists || survey_file(path, run, &file, error);
    history->records = file.same_course ? file.records : file.before;
    history->set_aside = history->records < file.records;

    int64_t reach = file.wrote_checkpoint ? file.last_before : -1;
    for (int number = 1; number <= HC_MOST_COPIES; number++) {
        char name[HC_PATH_BYTES];
        hc_numbered_name(path, "partial", number, name);
        survey draft;
        hc_error ignored;
        if (access(name, F_OK) != 0 || !survey_file(name, run, &draft, &ignored) ||
            !draft.wrote_checkpoint || draft.last_before <= reach)
            continue;
        reach = draft.last_before;
        const bool covered = file.same_course && file.last_step <= reach;
        const bool repeated = draft.same_course || draft.before == draft.records;
        *history = (hc_history){number, draft.before, exists && !covered,
                                repeated ? draft.last_step : INT64_MAX};
    }
    return fits || history->draft > 0;
}

bool hc_history_find(hc_history *history, const char *path, const hc_model *model,
                     const char *settings, const hc_origin *origin, hc_error *error) {
    *history = (hc_history){0};
    if (!origin)
        return true;
    const restart run = {model, settings, origin};
    const bool ok = model->domain->rank > 0 || choose(history, path, &run, error);
    hc_broadcast(model->domain->comm, history, sizeof *history, 0);
    return hc_agree(model->domain->comm, ok, error);
}
