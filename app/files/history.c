// Which records of earlier runs a restart carries over into its output, and from which file.
//
// If the run that wrote the checkpoint ended well, its records are in the output file. If it was
// killed they are in its draft, which is known by having the same settings as the checkpoint.
#include "app/files/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_COPIES = 999 }; // drafts and files set aside are numbered from 1 to this

// What one file holds.
typedef struct {
    int64_t records, last_step;
    int64_t before, last_before; // the records up to the checkpoint's step, and their last step
    bool wrote_checkpoint;
    bool same_future; // this run would write the same records after the checkpoint
} survey;

static void numbered_name(const char *path, const char *word, int number,
                          char name[HC_PATH_BYTES]) {
    hc_draft_name(path, ".", name);
    hc_append(name, HC_PATH_BYTES, "%s-%d", word, number);
}

bool hc_claim_name(const char *path, const char *word, char name[HC_PATH_BYTES], hc_error *error) {
    for (int number = 1; number <= MOST_COPIES; number++) {
        numbered_name(path, word, number, name);
        const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (descriptor >= 0) {
            close(descriptor);
            return true;
        }
        if (errno != EEXIST)
            break;
    }
    return hc_fail(error, HC_EXIT_SYSTEM,
                   "output.file: cannot create %s: %s. Clear that folder, or name another.", name,
                   strerror(errno));
}

// A value that was never written reads as 0.
bool hc_record_read(const hc_hdf *file, int64_t record, hc_clock *clock) {
    *clock = (hc_clock){0};
    const bool has_step = hc_read_value(file, "step", record, H5T_NATIVE_INT64, &clock->step);
    return hc_read_value(file, "time", record, H5T_NATIVE_DOUBLE, &clock->time) && has_step;
}

static survey survey_records(const hc_hdf *file, const hc_restart *run) {
    const hc_clock *clock = &run->origin->clock;
    const double dt = run->model->settings.dt;
    char *settings = hc_hdf_get_text(file->id, "settings");
    survey found = {.last_step = -1, .last_before = -1};
    found.wrote_checkpoint = hc_same_settings(settings, run->origin->settings, false);
    found.same_future = hc_same_settings(settings, run->settings, true);

    // A record that a kill cut short has no step yet.
    hc_clock record;
    while (hc_record_read(file, found.records, &record) && record.step > found.last_step) {
        found.records++, found.last_step = record.step;
        const int64_t ahead = record.step - clock->step;
        if (ahead <= 0)
            found.before = found.records, found.last_before = record.step;
        else if (fabs(clock->time + (double)ahead * dt - record.time) > 1e-3 * dt)
            found.same_future = false;
    }
    free(settings);
    return found;
}

static bool survey_file(const char *path, const hc_restart *run, survey *found, hc_error *error) {
    hc_hdf file = hc_hdf_named("output.file", path, MPI_COMM_SELF);
    const bool ok = hc_header_open(&file, "output", &run->model->settings, error);
    if (ok)
        *found = survey_records(&file, run);
    hc_hdf_close(&file);
    return ok;
}

bool hc_history_find(hc_history *history, const char *path, const hc_restart *run,
                     hc_error *error) {
    survey file = {0};
    const bool exists = access(path, F_OK) == 0;
    const bool fits = !exists || survey_file(path, run, &file, error);
    history->records = file.same_future ? file.records : file.before;
    history->set_aside = history->records < file.records;

    // A draft is taken instead if it comes closer to the checkpoint.
    int64_t reach = file.wrote_checkpoint ? file.last_before : -1;
    for (int number = 1; number <= MOST_COPIES; number++) {
        char name[HC_PATH_BYTES];
        numbered_name(path, "partial", number, name);
        survey draft;
        hc_error ignored;
        if (access(name, F_OK) != 0 || !survey_file(name, run, &draft, &ignored) ||
            !draft.wrote_checkpoint || draft.last_before <= reach)
            continue;
        reach = draft.last_before;
        const bool covered = file.same_future && file.last_step <= reach;
        const bool repeated = draft.same_future || draft.before == draft.records;
        *history = (hc_history){.records = draft.before,
                                .set_aside = exists && !covered,
                                .covered_at = repeated ? draft.last_step : INT64_MAX};
        strcpy(history->draft, name);
    }
    return fits || *history->draft;
}
