// Any input is either refused with a message, or gives settings that survive being printed.
#include "verify/tests/support/fuzz_settings.h"

#include "app/settings/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 8 };

int fuzz_inputs_accepted;

static void require(bool ok, const char *what) {
    if (ok)
        return;
    fprintf(stderr, "the parser broke its contract: %s\n", what);
    abort();
}

static void check_accepted(const hc_settings *settings) {
    const hc_shape *shape = &settings->job.model.shape;
    require(shape->nx > 0 && shape->ny > 0 && shape->nz > 0 && shape->depth > 0, "an empty grid");
    require(settings->job.model.dt > 0 && settings->steps >= 0, "time runs backwards");
    free(hc_settings_text(settings));
    hc_settings copy = *settings;
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        if (!settings->origin[key - hc_keys])
            continue;
        hc_error error;
        require(hc_key_set(key, &copy, hc_key_get(key, settings).text, &error), key->name);
        require(memcmp((char *)&copy + key->offset, (const char *)settings + key->offset,
                       key->size) == 0,
                key->name);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = memcpy(hc_allocate(size + 1, 1), data, size), *arguments[MAX_ARGUMENTS];
    size_t deck_size = size;
    int count = 0;
    for (size_t n = 0; n < size && count < MAX_ARGUMENTS; n++)
        if (text[n] == 1) {
            text[n] = '\0';
            deck_size = count == 0 ? n : deck_size;
            arguments[count++] = text + n + 1;
        }
    hc_settings settings;
    hc_error error = {0};
    if (hc_settings_parse(&settings, "fuzz", (const char *)data, deck_size, count, arguments,
                          &error)) {
        fuzz_inputs_accepted++;
        check_accepted(&settings);
    } else {
        require(error.status == HC_EXIT_INPUT && *error.text, "a refusal without a cause");
    }
    free(text);
    return 0;
}
