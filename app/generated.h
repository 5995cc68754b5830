// What the build compiles into the binary: the files of inputs/, and how the binary was built.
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

typedef struct {
    const char *version;   // such as "0.1.0"
    const char *commit;    // 12 hex digits, with "-dirty" for a changed tree; or "unknown"
    const char *compiler;  // such as "GNU 12.2.0"
    const char *flags;     // those that shape the code; may be longer than a line
    const char *precision; // "double" or "single"
    const char *arch;      // HALOCLINE_ARCH
    // These are empty without a GPU back end.
    const char *gpu_targets; // such as "80 90" or "gfx90a"
    const char *gpu_compiler;
    const char *gpu_flags;
} hc_build_facts;

extern const hc_build_facts hc_build; // no member is NULL
