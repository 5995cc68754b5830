// The state's fields as one list, and words that kernels report in.
#include "verify/state/state.h"

#include <stdio.h>

int hc_state_count(const hc_model *model) {
    return HC_STATE_TRACERS + model->tracers.members;
}

hc_state_field hc_state_field_of(const hc_model *model, int n) {
    const hc_mesh *mesh = &model->grid.mesh;
    if (n == HC_STATE_ETA)
        return (hc_state_field){"eta", model->surface_fields.eta, mesh->cell.levels};
    if (n == HC_STATE_U)
        return (hc_state_field){"u", model->u, mesh->u.levels};
    if (n == HC_STATE_V)
        return (hc_state_field){"v", model->v, mesh->v.levels};
    const int tracer = n - HC_STATE_TRACERS;
    hc_state_field one = {"", hc_field_member(&model->tracers, tracer, NULL), mesh->cell.levels};
    if (tracer < HC_FIRST_PASSIVE)
        snprintf(one.name, sizeof one.name, tracer == HC_TEMPERATURE ? "temperature" : "salinity");
    else
        snprintf(one.name, sizeof one.name, "passive %d", tracer - HC_FIRST_PASSIVE + 1);
    return one;
}

hc_words hc_words_create(hc_device *device, int count) {
    const size_t bytes = count * sizeof(hc_word);
    hc_words words = {device, count, hc_arena_take(hc_device_arena(device, HC_SPACE_DEVICE), bytes),
                      hc_arena_take(hc_device_arena(device, HC_SPACE_PINNED), bytes)};
    hc_words_clear(&words);
    return words;
}

void hc_words_destroy(hc_words *words) {
    hc_stream_wait(words->device, HC_STREAM_COMPUTE);
    hc_arena_give_back(hc_device_arena(words->device, HC_SPACE_DEVICE), words->word);
    hc_arena_give_back(hc_device_arena(words->device, HC_SPACE_PINNED), words->copy);
}

void hc_words_clear(hc_words *words) {
    hc_device_zero(words->device, HC_STREAM_COMPUTE, words->word, words->count * sizeof(hc_word));
}

const hc_word *hc_words_read(hc_words *words) {
    hc_device_copy(words->device, HC_STREAM_COMPUTE, words->copy, words->word,
                   words->count * sizeof(hc_word));
    hc_stream_wait(words->device, HC_STREAM_COMPUTE);
    return words->copy;
}
