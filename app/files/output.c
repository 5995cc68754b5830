// The output file: its draft, the records that are added to it, and its end.
#include "app/files/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { METADATA_BYTES = 8 << 10 }; // more than a dataset's header or a node of its index takes

struct hc_output {
    hc_model *model;
    hc_hdf draft;
    char path[HC_PATH_BYTES];
    hc_history history;
    int64_t records, last_step;
    bool same_settings; // a restart from the same checkpoint would find this draft
};

// Room for the metadata of all datasets, and for a record or else for the depth. Chunks overhang
// the grid by under 2%.
static int64_t bytes_for(const hc_model *model, bool record) {
    int64_t datasets = 2, levels = 0;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_IN_OUTPUT); datasets++)
        levels += hc_field_levels(v.id, &model->settings);
    const hc_shape *shape = &model->grid.shape;
    const int64_t bytes = (record ? levels : 1) * shape->ny * shape->nx * (int64_t)sizeof(hc_real);
    return bytes + bytes / 50 + datasets * METADATA_BYTES;
}

// Opens a dataset of the draft, with room for one more record.
static hid_t extend(const hc_output *output, const char *name) {
    const hc_hdf *draft = &output->draft;
    hsize_t size[H5S_MAX_RANK];
    const hid_t dataset = hc_hdf_must(draft, H5Dopen2(draft->id, name, H5P_DEFAULT));
    hc_hdf_extent(dataset, size);
    size[0] = output->records + 1;
    hc_hdf_must(draft, H5Dset_extent(dataset, size));
    return dataset;
}

static void append_value(const hc_output *output, const char *name, hid_t type, const void *value) {
    const hid_t dataset = extend(output, name);
    hc_write_values(&output->draft, dataset, output->records, 1, type, value);
    hc_hdf_must(&output->draft, H5Dclose(dataset));
}

// Deletes the old draft once its records are copied. Otherwise each killed run would leave
// one behind.
static void remove_covered_draft(hc_output *output) {
    hc_history *history = &output->history;
    if (output->draft.rank == 0 && *history->draft && output->last_step >= history->covered_at) {
        unlink(history->draft);
        *history->draft = '\0';
    }
}

// The draft is then a valid file, whatever happens to the run.
static void flush(hc_output *output) {
    hc_hdf_enter();
    hc_hdf_must(&output->draft, H5Fflush(output->draft.id, H5F_SCOPE_LOCAL));
    hc_hdf_leave();
    if (output->same_settings)
        remove_covered_draft(output);
}

// A variable that is newer than the source has no earlier values, and gets NaN.
static bool read_earlier(const hc_hdf *source, hc_variable v, int64_t record, hc_slab *slab) {
    const hc_label name = hc_variable_name(v, '_');
    if (!hc_hdf_should_have(source, v.row, name.text)) {
        for (int64_t n = 0; n < slab->count * hc_box_cells(slab->box); n++)
            ((hc_real *)slab->values)[n] = NAN;
        return true;
    }
    hsize_t size[H5S_MAX_RANK];
    const hid_t dataset = H5Dopen2(source->id, name.text, H5P_DEFAULT);
    const bool ok = hc_hdf_extent(dataset, size) == (v.row->has_levels ? 4 : 3) &&
                    hc_slab_read(slab, dataset, record, HC_H5_REAL);
    H5Dclose(dataset);
    return ok;
}

static bool append_variable(const hc_output *output, hc_variable v, const hc_hdf *source) {
    const hc_model *model = output->model;
    const hc_field field = hc_model_field(model, v.id, v.member);
    const hid_t dataset = extend(output, hc_variable_name(v, '_').text);
    bool ok = true;
    for (hc_slab slab = hc_slab_begin(output->draft.comm, model->grid.place, field.levels);
         hc_slab_next(&slab);) {
        if (source)
            ok &= read_earlier(source, v, output->records, &slab);
        else
            hc_field_download(model->device, &field, slab.first, slab.count, 0, slab.values);
        hc_slab_write(&slab, &output->draft, dataset, output->records, HC_H5_REAL);
        if (output->draft.rank == 0) // so that a local disk works while the next slab is gathered
            hc_start_writing_back(output->draft.path);
    }
    hc_hdf_must(&output->draft, H5Dclose(dataset));
    return ok;
}

// Copies the next record of `source`, or takes the model's state if that is NULL. The step comes
// last, so that only a whole record has one.
static bool append_record(hc_output *output, const hc_hdf *source, hc_error *error) {
    if (!hc_hdf_reserve(&output->draft, bytes_for(output->model, true), error))
        return false;
    hc_clock clock = output->model->clock;
    bool ok = !source || hc_record_read(source, output->records, &clock);
    for (hc_variable v = {0}; hc_next_variable(&v, &output->model->settings, HC_IN_OUTPUT);)
        ok &= append_variable(output, v, source);
    if (!ok)
        hc_hdf_refuse(source, error, "has a damaged record. Move it away, or name another file.");
    if (source && !hc_agree(source->comm, ok, error))
        return false;
    append_value(output, "time", H5T_NATIVE_DOUBLE, &clock.time);
    append_value(output, "step", H5T_NATIVE_INT64, &clock.step);
    output->records++;
    output->last_step = clock.step;
    return true;
}

// Appending in place would be quicker, but a kill in the middle of HDF5's bookkeeping could then
// cost the records of every earlier run.
static bool carry_over(hc_output *output, hc_error *error) {
    const char *path = *output->history.draft ? output->history.draft : output->path;
    hc_hdf source = hc_hdf_named("output.file", path, output->draft.comm);
    bool ok = hc_hdf_open(&source, error);
    while (ok && output->records < output->history.records)
        ok = append_record(output, &source, error);
    hc_hdf_close(&source);
    return ok;
}

// Rank 0 looks at the earlier files and names the draft, and tells the others.
static bool choose_files(hc_output *output, const hc_restart *run, hc_error *error) {
    hc_hdf *draft = &output->draft;
    const bool ok =
        draft->rank > 0 ||
        ((!run->origin || hc_history_find(&output->history, output->path, run, error)) &&
         hc_claim_name(output->path, "partial", draft->path, error));
    hc_broadcast(draft->comm, &output->history, sizeof output->history, 0);
    hc_broadcast(draft->comm, draft->path, sizeof draft->path, 0);
    return hc_agree(draft->comm, ok, error);
}

static bool create_draft(hc_output *output, const char *settings, hc_error *error) {
    const hc_model *model = output->model;
    const hc_shape *shape = &model->grid.shape;
    hc_hdf *draft = &output->draft;
    const int64_t coordinates =
        2 * (int64_t)sizeof(double) * (0L + shape->nx + shape->ny + shape->nz);
    if (!hc_hdf_create(draft, bytes_for(model, false) + coordinates + (int64_t)strlen(settings),
                       error))
        return false;
    hc_hdf_put_text(draft, draft->id, "Conventions", "CF-1.8");
    hc_hdf_put_text(draft, draft->id, "source", "Halocline");
    hc_header_write(draft, "output", &model->settings, settings);
    hc_variables_define(draft, model);
    return true;
}

hc_output *hc_output_open(const char *path, hc_model *model, const char *settings,
                          const hc_origin *origin, hc_error *error) {
    hc_output *output = hc_allocate(1, sizeof *output);
    output->model = model;
    output->draft = hc_hdf_named("output.file", "", model->domain->comm);
    output->last_step = -1;
    output->same_settings = origin && hc_same_settings(settings, origin->settings, false);
    snprintf(output->path, sizeof output->path, "%s", path);
    hc_hdf_enter();
    const bool ok = choose_files(output, &(hc_restart){model, settings, origin}, error) &&
                    create_draft(output, settings, error) &&
                    (output->history.records == 0 || carry_over(output, error));
    hc_hdf_leave();
    if (!ok) {
        output->records = 0; // copies are not worth keeping
        hc_output_abandon(output);
        return NULL;
    }
    flush(output);
    return output;
}

bool hc_output_write(hc_output *output, hc_error *error) {
    hc_model *model = output->model;
    if (model->clock.step <= output->last_step)
        return true;
    hc_model_settle(model);
    hc_model_diagnose_w(model);
    hc_hdf_enter();
    const bool ok = append_record(output, NULL, error);
    hc_hdf_leave();
    if (ok)
        flush(output);
    return ok;
}

static bool set_aside(const char *path, hc_error *error) {
    char name[HC_PATH_BYTES], target[HC_PATH_BYTES];
    hc_draft_name(path, "", target);
    if (!hc_claim_name(path, "earlier", name, error) || !hc_replace(target, name, error))
        return false;
    fprintf(stderr, "note: records that this run does not continue are kept in\n      %s\n", name);
    return true;
}

bool hc_output_finish(hc_output *output, hc_error *error) {
    if (!output)
        return true;
    hc_hdf_close(&output->draft);
    const bool clear =
        output->draft.rank > 0 || !output->history.set_aside || set_aside(output->path, error);
    if (!hc_agree(output->draft.comm, clear, error) ||
        !hc_hdf_publish(&output->draft, output->path, error)) {
        hc_output_abandon(output);
        return false;
    }
    remove_covered_draft(output);
    free(output);
    return true;
}

void hc_output_abandon(hc_output *output) {
    if (!output)
        return;
    const bool created = output->draft.id >= 0;
    hc_hdf_close(&output->draft);
    if (output->draft.rank == 0 && output->records > 0)
        fprintf(stderr, "note: the records written so far are kept in\n      %s\n",
                output->draft.path);
    else if (output->draft.rank == 0 && created)
        unlink(output->draft.path);
    free(output);
}
