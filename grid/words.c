// Words in device memory, and their copy on the host.
#include "grid/words.h"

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
