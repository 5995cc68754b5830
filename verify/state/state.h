// What the checks of a state share: its fields as one list, and words that kernels report in.
#pragma once

#include "grid/exact.h"
#include "physics/model.h"

enum { HC_STATE_ETA, HC_STATE_U, HC_STATE_V, HC_STATE_TRACERS };

typedef struct {
    char name[24];
    hc_field field;
    const hc_real *levels; // the wet levels at its points
} hc_state_field;

int hc_state_count(const hc_model *model);
hc_state_field hc_state_field_of(const hc_model *model, int n);

typedef struct {
    hc_device *device;
    int count;
    hc_word *word; // where kernels run
    hc_word *copy; // on the host
} hc_words;

// They start as 0. Clearing is queued on the compute stream, and reading waits for that stream.
hc_words hc_words_create(hc_device *device, int count);
void hc_words_destroy(hc_words *words);
void hc_words_clear(hc_words *words);
const hc_word *hc_words_read(hc_words *words);
