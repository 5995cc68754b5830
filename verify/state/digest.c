// The digest of a state, whole or copy by copy.
#include "verify/state/state.h"

#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/state/kernels.h"

// Copies are digested this many at a time, so that a rank's memory does not grow with the job.
enum { BATCH = 512 };

// Where a copy of the patch lies, in local indices.
static hc_box place_of_copy(const hc_grid *grid, int nx, int ny, int64_t copy) {
    const int across = grid->shape.nx / nx;
    return (hc_box){(int)(copy % across) * nx - grid->place.x,
                    (int)(copy / across) * ny - grid->place.y, nx, ny};
}

// Queues the hashing of this rank's part of a patch, and returns whether it has one.
static bool hash_patch(hc_model *model, hc_box patch, hc_word *total) {
    hc_launch launch = hc_grid_launch(&model->grid);
    launch.tiling.region = hc_region_of(hc_box_overlap(patch, model->grid.own));
    if (launch.tiling.region.count == 0)
        return false;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        hc_hash_field(&launch, &(hc_hash_field_args){field.at, hc_model_wet_levels(model, v.id),
                                                     field.levels, v.row->digest_id + v.member,
                                                     patch, total});
    }
    return true;
}

hc_copy_digests hc_digest_copies(hc_model *model, int nx, int ny, const uint64_t *expected) {
    const hc_grid *grid = &model->grid;
    const int64_t copies = (int64_t)(grid->shape.nx / nx) * (grid->shape.ny / ny);
    hc_words digests = hc_words_create(model->device, BATCH);
    hc_copy_digests result = {.alike = true};
    for (int64_t first = 0; first < copies; first += BATCH) {
        const int count = copies - first < BATCH ? (int)(copies - first) : BATCH;
        bool here[BATCH];
        for (int n = 0; n < count; n++)
            here[n] = hash_patch(model, place_of_copy(grid, nx, ny, first + n), &digests.word[n]);
        hc_words_read(&digests);
        hc_words_clear(&digests);
        hc_allreduce(model->domain->comm, digests.copy, count, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
        if (first == 0)
            result.first = digests.copy[0];
        for (int n = 0; n < count; n++) {
            result.alike &= digests.copy[n] == result.first;
            if (digests.copy[n] != (expected ? *expected : result.first)) {
                result.wrong++;
                result.wrong_here |= here[n];
            }
        }
    }
    hc_words_destroy(&digests);
    return result;
}

uint64_t hc_digest(hc_model *model) {
    return hc_digest_copies(model, model->grid.shape.nx, model->grid.shape.ny, NULL).first;
}

// An odd weight loses no bit. Each step and field has a weight of its own, so that errors do not
// cancel.
// NOLINTNEXTLINE(readability-non-const-parameter)
void hc_add_checksum(hc_model *model, int nx, int ny, hc_word *total) {
    const hc_grid *grid = &model->grid;
    hc_launch launch = hc_grid_launch(grid);
    launch.tiling.region = hc_region_of(hc_box_overlap(place_of_copy(grid, nx, ny, 0), grid->own));
    if (launch.tiling.region.count == 0)
        return;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        const hc_word weight =
            hc_hash((uint64_t)model->clock.step << 32 | (v.row->digest_id + v.member)) | 1;
        hc_sum_bits(&launch, &(hc_sum_bits_args){field.at, field.levels, weight, total});
    }
}
