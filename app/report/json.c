// JSON values from text and numbers that JSON has no place for, and the facts of the build.
#include "app/build_facts.h"
#include "app/report/report.h"

#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Bytes of the UTF-8 character that starts here, or 0 if none does. Jansson is the judge.
static size_t character_length(const char *text) {
    for (size_t length = 1; length <= strnlen(text, 4); length++) {
        json_t *character = json_stringn(text, length);
        const bool valid = character != NULL;
        json_decref(character);
        if (valid)
            return length;
    }
    return 0;
}

json_t *hc_json_text(const char *text) {
    json_t *value = json_string(text);
    if (value)
        return value;
    char *clean = hc_allocate(strlen(text) + 1, 3), *end = clean;
    while (*text) {
        const size_t length = character_length(text);
        end = length > 0 ? mempcpy(end, text, length) : mempcpy(end, "\ufffd", 3);
        text += length > 0 ? length : 1;
    }
    value = json_string(clean);
    free(clean);
    return value;
}

json_t *hc_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *hc_json_widths(const int *start, int parts) {
    json_t *list = json_array();
    for (int n = 0; n < parts; n++)
        json_array_append_new(list, json_integer(start[n + 1] - start[n]));
    return list;
}

json_t *hc_json_build(void) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING], hdf5[32];
    int length;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, "\n,")] = '\0';
    for (char *tab = strchr(mpi, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    snprintf(hdf5, sizeof hdf5, "%d.%d.%d", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
    const char *const facts[][2] = {
        {"version", hc_build.version},
        {"commit", hc_build.commit},
        {"precision", hc_build.precision},
        {"compiler", hc_build.compiler},
        {"flags", hc_build.flags},
        {"arch", hc_build.arch},
        {"gpu", hc_build.gpu_platform},
        {"gpu_targets", hc_build.gpu_targets},
        {"gpu_cc", hc_build.gpu_compiler},
        {"gpu_flags", hc_build.gpu_flags},
        {"mpi", mpi},
        {"hdf5", hdf5},
    };
    json_t *build = json_object();
    for (size_t n = 0; n < sizeof facts / sizeof *facts; n++)
        if (*facts[n][1])
            json_object_set_new(build, facts[n][0], hc_json_text(facts[n][1]));
    return build;
}
