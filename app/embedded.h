// The files of inputs/, which the build compiles into the binary.
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;  // the path within inputs/, such as "channel.ini"
    const char *bytes; // followed by a NUL that `size` leaves out
    size_t size;
} hc_embedded_file;

// Sorted by name. A row whose name is NULL ends it.
extern const hc_embedded_file hc_embedded_files[];

// The file whose whole name is this stem, in any letter case, and this extension; or NULL.
const hc_embedded_file *hc_embedded_find(const char *stem, const char *extension);
