// 64-bit words that kernels report their results in.
#pragma once

#include "grid/exact.h"
#include "memory/device.h"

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
