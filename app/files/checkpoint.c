// Checkpoints: the sea floor, the forcing, the state, its history and its clock, under one
// checksum.
#include "app/files/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { METADATA_BYTES = 32 << 10, CHECKSUM_BYTES = 17 };

struct hc_checkpoint {
    hc_hdf file;
    hc_origin origin;
};

// Joins the ranks' sums over the arrays with a hash of the attributes.
static void finish_checksum(const hc_model *model, const hc_origin *origin, uint64_t sum,
                            char checksum[CHECKSUM_BYTES]) {
    hc_allreduce(model->domain->comm, &sum, 1, MPI_UINT64_T, MPI_SUM);
    char grid[HC_GRID_TEXT_BYTES];
    hc_header_grid(&model->settings, grid);
    uint64_t hash = hc_checksum_text(hc_checksum_text(0, grid), origin->identity.settings);
    hash = hc_checksum_mix(hash + origin->clock.step);
    const double numbers[] = {origin->clock.time, origin->clock.wave_depth, origin->dt};
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
        hash = hc_checksum_number(hash, numbers[n]);
    snprintf(checksum, CHECKSUM_BYTES, "%016" PRIx64, sum + hash);
}

static uint64_t write_depth(const hc_hdf *file, const hc_model *model) {
    const hsize_t size[] = {model->grid.shape.ny, model->grid.shape.nx};
    const hid_t dataset = hc_hdf_create_dataset(file, "depth", H5T_NATIVE_DOUBLE, 2, size, NULL);
    const hc_slab slab = hc_write_depth(file, dataset, model, 0);
    const uint64_t sum = hc_checksum_slab(&slab, "depth", 0, sizeof(double));
    free(slab.values);
    hc_hdf_must(file, H5Dclose(dataset));
    return sum;
}

static uint64_t write_field(const hc_hdf *file, const hc_model *model, const hc_field *field) {
    const hc_grid *grid = &model->grid;
    const hsize_t size[] = {field->members, field->levels, grid->shape.ny, grid->shape.nx};
    const hid_t dataset = hc_hdf_create_dataset(file, field->name, HC_H5_REAL, 4, size, NULL);
    uint64_t sum = 0;
    for (int n = 0; n < field->members; n++)
        for (hc_slab slab = hc_slab_begin(file->comm, grid->place, field->levels);
             hc_slab_next(&slab);) {
            hc_field_download(model->device, field, n * field->levels + slab.first, slab.count, 0,
                              slab.values);
            sum += hc_checksum_slab(&slab, field->name, n, sizeof(hc_real));
            hc_slab_write(&slab, file, dataset, n, HC_H5_REAL);
        }
    hc_hdf_must(file, H5Dclose(dataset));
    return sum;
}

static void write_contents(const hc_hdf *file, hc_model *model, const hc_origin *origin) {
    hc_header_write(file, "checkpoint", &model->settings, &origin->identity);
    hc_hdf_put(file, file->id, "step", H5T_NATIVE_INT64, &origin->clock.step);
    hc_hdf_put(file, file->id, "time", H5T_NATIVE_DOUBLE, &origin->clock.time);
    hc_hdf_put(file, file->id, "wave_depth", H5T_NATIVE_DOUBLE, &origin->clock.wave_depth);
    hc_hdf_put(file, file->id, "dt", H5T_NATIVE_DOUBLE, &origin->dt);
    uint64_t sum = write_depth(file, model);
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
        if (hc_field_table[id].roles & HC_IN_CHECKPOINT && model->field[id].data &&
            !hc_is_left_out(model, id))
            sum += write_field(file, model, &model->field[id]);
    char checksum[CHECKSUM_BYTES];
    finish_checksum(model, origin, sum, checksum);
    hc_hdf_put_text(file, file->id, "checksum", checksum);
    hc_hdf_must(file, H5Fflush(file->id, H5F_SCOPE_LOCAL)); // each rank's node syncs its own part
}

bool hc_checkpoint_write(const char *path, hc_model *model, const hc_identity *run,
                         hc_error *error) {
    hc_model_settle(model);
    int64_t column_bytes = sizeof(double);
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_IN_CHECKPOINT);)
        column_bytes += (int64_t)sizeof(hc_real) * hc_field_levels(v.id, &model->settings);
    const int64_t bytes = column_bytes * model->grid.shape.nx * model->grid.shape.ny +
                          (int64_t)(strlen(run->settings) + strlen(run->lineage)) + METADATA_BYTES;

    hc_draft draft = {0};
    hc_hdf file = hc_hdf_named("checkpoint.file", "", model->domain->comm);
    const int cause = file.rank == 0 ? hc_draft_begin(&draft, path) : 0;
    if (cause)
        hc_fail(error, HC_EXIT_SYSTEM,
                "checkpoint.file: cannot write %s: %s. Any earlier file is as it was.", path,
                strerror(cause));
    if (!hc_agree(file.comm, cause == 0, error))
        return false;
    hc_broadcast(file.comm, strcpy(file.path, draft.path), sizeof file.path, 0);
    bool ok = hc_hdf_create(&file, bytes, error);
    if (ok) {
        hc_hdf_enter();
        write_contents(&file, model, &(hc_origin){model->clock, model->settings.dt, *run});
        hc_hdf_leave();
        ok = hc_hdf_publish(&file, path, error);
    }
    if (file.rank == 0)
        hc_draft_end(&draft);
    return ok;
}

static bool damaged(const hc_hdf *file, const char *part, const char *fault, hc_error *error) {
    return hc_hdf_refuse(file, error, "is damaged: its %s %s. Restart from another checkpoint.",
                         part, fault);
}

static bool read_origin(const hc_hdf *file, hc_origin *origin, hc_error *error) {
    origin->identity.settings = hc_hdf_get_text(file->id, "settings");
    origin->identity.lineage = hc_hdf_get_text(file->id, "lineage");
    return (hc_hdf_get(file->id, "step", H5T_NATIVE_INT64, &origin->clock.step, 1) &&
            hc_hdf_get(file->id, "time", H5T_NATIVE_DOUBLE, &origin->clock.time, 1) &&
            hc_hdf_get(file->id, "wave_depth", H5T_NATIVE_DOUBLE, &origin->clock.wave_depth, 1) &&
            hc_hdf_get(file->id, "dt", H5T_NATIVE_DOUBLE, &origin->dt, 1)) ||
           damaged(file, "clock", "cannot be read", error);
}

bool hc_checkpoint_open(hc_inputs *inputs, hc_error *error) {
    hc_checkpoint *checkpoint = inputs->checkpoint = hc_allocate(1, sizeof *checkpoint);
    checkpoint->file = hc_hdf_named("init.restart", inputs->restart_path, inputs->comm);
    const bool ok = hc_header_open(&checkpoint->file, "checkpoint", inputs->settings, error) &&
                    read_origin(&checkpoint->file, &checkpoint->origin, error);
    return hc_agree(inputs->comm, ok, error);
}

void hc_checkpoint_close(hc_checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    hc_hdf_close(&checkpoint->file);
    free(checkpoint->origin.identity.settings);
    free(checkpoint->origin.identity.lineage);
    free(checkpoint);
}

const hc_origin *hc_checkpoint_origin(const hc_checkpoint *checkpoint) {
    return &checkpoint->origin;
}

bool hc_checkpoint_depth(const hc_inputs *inputs, hc_slab *floor, hc_error *error) {
    const hc_hdf *file = &inputs->checkpoint->file;
    const hsize_t size[] = {inputs->settings->shape.ny, inputs->settings->shape.nx};
    hc_hdf_enter();
    const hid_t dataset = hc_hdf_open_dataset(file, "depth", 2, size);
    const bool ok = hc_slab_read(floor, dataset, HC_NO_RECORD, H5T_NATIVE_DOUBLE);
    H5Dclose(dataset);
    hc_hdf_leave();
    return ok || damaged(file, "depth", "cannot be read", error);
}

// A field whose option is now off has no storage. It is read all the same, for the checksum.
static bool read_field(const hc_hdf *file, const hc_model *model, hc_field_id id, uint64_t *sum,
                       hc_error *error) {
    const hc_grid *grid = &model->grid;
    const hc_field *field = &model->field[id];
    const char *name = hc_field_table[id].name;
    const int levels = hc_field_levels(id, &model->settings);
    hsize_t size[H5S_MAX_RANK] = {field->members, levels, grid->shape.ny, grid->shape.nx};
    const hid_t dataset = field->data ? hc_hdf_open_dataset(file, name, 4, size)
                                      : H5Dopen2(file->id, name, H5P_DEFAULT);
    bool ok = hc_hdf_extent(dataset, size) == 4;
    const int members = ok ? (int)size[0] : 0;
    for (int n = 0; n < members; n++)
        for (hc_slab slab = hc_slab_begin(file->comm, grid->place, levels); hc_slab_next(&slab);) {
            ok &= hc_slab_read(&slab, dataset, n, HC_H5_REAL);
            *sum += hc_checksum_slab(&slab, name, n, sizeof(hc_real));
            if (field->data)
                hc_field_upload(model->device, field, n * levels + slab.first, slab.count, 0,
                                slab.values);
        }
    H5Dclose(dataset);
    return hc_agree(file->comm, ok || damaged(file, name, "cannot be read", error), error);
}

// A field that is newer than the file takes its initial value. If it was lost instead, the checksum
// will not match.
static bool read_fields(const hc_hdf *file, const hc_model *model, uint64_t *sum, hc_error *error) {
    bool ok = true;
    for (hc_field_id id = 0; ok && id < HC_FIELD_COUNT; id++) {
        const hc_field_row *row = &hc_field_table[id];
        if (!(row->roles & HC_IN_CHECKPOINT))
            continue;
        if (hc_hdf_should_have(file, row, row->name))
            ok = read_field(file, model, id, sum, error);
        else
            for (int n = 0; n < model->field[id].members; n++)
                hc_scene_fill_field(&(hc_scene){0}, model, id, n);
    }
    return ok;
}

bool hc_checkpoint_load(const hc_inputs *inputs, hc_model *model, hc_error *error) {
    const hc_checkpoint *checkpoint = inputs->checkpoint;
    const hc_hdf *file = &checkpoint->file;
    hc_slab floor = hc_slab_begin(file->comm, model->grid.place, 1);
    bool ok = hc_agree(file->comm, hc_checkpoint_depth(inputs, &floor, error), error);
    uint64_t sum = hc_checksum_slab(&floor, "depth", 0, sizeof(double));
    free(floor.values);
    model->clock = checkpoint->origin.clock;

    char checksum[CHECKSUM_BYTES];
    hc_hdf_enter();
    model->w_is_given = hc_hdf_should_have(file, &hc_field_table[HC_W], hc_field_table[HC_W].name);
    ok = ok && read_fields(file, model, &sum, error);
    finish_checksum(model, &checkpoint->origin, sum, checksum);
    const bool whole = hc_hdf_has_text(file->id, "checksum", checksum);
    hc_hdf_leave();
    return ok && (whole || damaged(file, "checksum", "does not match its contents", error));
}
