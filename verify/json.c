// Puts values into the tree of results, and gets them out.
#include "verify/results.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void hc_json_add(json_t *object, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_t *fields = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    json_object_update(object, fields);
    json_decref(fields);
}

void hc_json_append(json_t *object, const char *list, const char *format, ...) {
    if (!json_is_array(json_object_get(object, list)))
        json_object_set_new(object, list, json_array());
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(json_object_get(object, list), json_vpack_ex(NULL, 0, format, arguments));
    va_end(arguments);
}

json_t *hc_json_member(json_t *object, const char *name) {
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

json_t *hc_json_text(const char *text) {
    size_t left = strlen(text), room = left;
    char *valid = hc_allocate(room + 1, 1), *from = (char *)text, *to = valid;
    iconv_t filter = iconv_open("UTF-8//IGNORE", "UTF-8");
    iconv(filter, &from, &left, &to, &room);
    iconv_close(filter);
    json_t *value = json_string(valid);
    free(valid);
    return value ? value : json_null();
}

json_t *hc_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *hc_json_digest(uint64_t digest) {
    return json_sprintf("%016llx", (unsigned long long)digest);
}

json_t *hc_json_partition(const hc_partition *partition) {
    json_t *object = json_pack("{si si}", "px", partition->px, "py", partition->py);
    for (int n = 0; n < partition->px; n++)
        hc_json_append(object, "x", "i", partition->x_start[n + 1] - partition->x_start[n]);
    for (int n = 0; n < partition->py; n++)
        hc_json_append(object, "y", "i", partition->y_start[n + 1] - partition->y_start[n]);
    return object;
}

double hc_json_get(const json_t *object, const char *field) {
    return json_number_value(json_object_get(object, field));
}

const char *hc_json_get_text(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

bool hc_json_is(const json_t *object, const char *field) {
    return json_is_true(json_object_get(object, field));
}

bool hc_json_says(const json_t *object, const char *field, const char *text) {
    return strcmp(hc_json_get_text(object, field), text) == 0;
}
