// How the conditions of two reports differ: their machines, builds, keys and environments.
#include "app/report/report.h"

#include <string.h>

static void note_fact(json_t *facts, const char *prefix, const char *name, json_t *value) {
    char key[256];
    snprintf(key, sizeof key, "%s%s", prefix, name);
    if (json_is_string(value))
        json_object_set(facts, key, value);
    else if (json_is_boolean(value))
        json_object_set_new(facts, key, json_string(json_is_true(value) ? "true" : "false"));
    else if (json_is_number(value))
        json_object_set_new(facts, key, json_sprintf("%.15g", json_number_value(value)));
}

// As texts by name.
static json_t *facts_of(const json_t *report) {
    static const char *const fields[] = {"size",   "official", "ranks",    "threads",
                                         "nodes",  "gpus",     "backend",  "device",
                                         "driver", "kernel",   "halo_path"};
    static const char *const groups[][2] = {
        {"machine", "machine."}, {"build", "build."}, {"settings", ""}, {"environment", "$"}};
    json_t *facts = json_object(), *value;
    const char *name;
    for (size_t n = 0; n < sizeof fields / sizeof *fields; n++)
        note_fact(facts, "", fields[n], json_object_get(report, fields[n]));
    note_fact(facts, "rank 0's ", "cores",
              json_object_get(json_array_get(json_object_get(report, "binding"), 0), "cores"));
    for (size_t n = 0; n < sizeof groups / sizeof *groups; n++)
        json_object_foreach (json_object_get(report, groups[n][0]), name, value)
            note_fact(facts, groups[n][1], name, value);
    json_object_del(facts, "report.file");
    return facts;
}

static const char *fact(const json_t *facts, const char *name) {
    return json_object_get(facts, name) ? hc_json_get_text(facts, name) : "unset";
}

json_t *hc_report_differences(const json_t *report, const json_t *base) {
    json_t *was = facts_of(base), *is = facts_of(report);
    json_t *names = json_copy(was), *list = json_array(), *value;
    json_object_update(names, is);
    const char *name;
    json_object_foreach (names, name, value)
        if (strcmp(fact(was, name), fact(is, name)) != 0)
            json_array_append_new(
                list, json_sprintf("%s: %s -> %s", name, fact(was, name), fact(is, name)));
    json_decref(names);
    json_decref(was);
    json_decref(is);
    return list;
}

void hc_say_differences(const json_t *report, const json_t *base) {
    json_t *changes = hc_report_differences(report, base);
    for (size_t n = 0; n < json_array_size(changes); n++)
        hc_say_item(n == 0 ? "differs in" : "", "%s",
                    json_string_value(json_array_get(changes, n)));
    json_decref(changes);
}

static bool shapes_the_patch(const char *name) {
    const hc_key *key = hc_key_find(name);
    return key ? hc_key_kind(key) != 0 && hc_key_kind(key) != HC_KEYS_OF_END
               : strcmp(name, "build.precision") == 0 || strcmp(name, "backend") == 0 ||
                     strcmp(name, "threads") == 0;
}

// A key that one report lacks is newer than that report.
bool hc_diagnoses_are_alike(const json_t *earlier, const json_t *later, hc_error *error) {
    json_t *was = facts_of(earlier), *is = facts_of(later), *value;
    const char *name;
    bool alike = true;
    json_object_foreach (was, name, value)
        if (alike && shapes_the_patch(name) && json_object_get(is, name) &&
            !json_equal(value, json_object_get(is, name)))
            alike = hc_fail(error, HC_EXIT_INPUT, "%s was %.100s, and is now %.100s", name,
                            fact(was, name), fact(is, name));
    json_decref(was);
    json_decref(is);
    return alike;
}
