// The settings as files record them, and how two such records differ.
#include "app/settings/settings.h"

#include <stdlib.h>
#include <string.h>

char *hc_settings_text(const hc_settings *settings) {
    const size_t room = (size_t)hc_key_count * (HC_PATH_SIZE + 64) + sizeof(hc_value); // one list
    char *text = hc_allocate(room, 1);
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++)
        if (!key->same_answer)
            hc_append(text, room, "%s = %s\n", key->name, hc_key_get(key, settings).text);
    return text;
}

// The value of a key in such a text, or its default if the text has no line for it.
static hc_value value_in(const char *text, const hc_key *key, const hc_settings *defaults) {
    const size_t length = strlen(key->name);
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n')
        if (strncmp(line, key->name, length) == 0 && strncmp(line + length, " = ", 3) == 0) {
            hc_value value;
            line += length + 3;
            snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(line, "\n"), line);
            return value;
        }
    return hc_key_get(key, defaults);
}

unsigned hc_key_kind(const hc_key *key) {
    const size_t scene = offsetof(hc_settings, job.model.scene);
    if (key->same_answer)
        return 0;
    if (strncmp(key->name, "init.", 5) == 0 ||
        (key->offset >= scene && key->offset < scene + sizeof(hc_scene_settings)))
        return HC_KEYS_OF_START;
    if (strcmp(key->name, "time.steps") == 0 || strcmp(key->name, "time.duration") == 0)
        return HC_KEYS_OF_END;
    return HC_KEYS_OF_PHYSICS;
}

bool hc_next_change(hc_change *change, const char *before, const char *after, unsigned kinds) {
    const hc_settings defaults = hc_settings_defaults();
    for (const hc_key *key = change->key ? change->key + 1 : hc_keys; key < hc_keys + hc_key_count;
         key++) {
        if (!(hc_key_kind(key) & kinds))
            continue;
        *change =
            (hc_change){key, value_in(before, key, &defaults), value_in(after, key, &defaults)};
        if (strcmp(change->before.text, change->after.text) != 0)
            return true;
    }
    return false;
}

void hc_settings_keep_start(hc_settings *settings, const char *earlier) {
    char *own = hc_settings_text(settings);
    hc_error unused; // a value that this version does not know stays as it is
    for (hc_change change = {0}; hc_next_change(&change, earlier, own, HC_KEYS_OF_START);)
        if (strcmp(change.key->name, "init.file") != 0 || !*settings->init.file)
            hc_key_set(change.key, settings, change.before.text, &unused);
    free(own);
}

bool hc_same_settings(const char *a, const char *b, unsigned kinds) {
    return !hc_next_change(&(hc_change){0}, a, b, kinds);
}
