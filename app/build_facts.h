// How this binary was built. The build writes the values; none is NULL.
#pragma once

typedef struct {
    const char *version;      // such as "0.1.0"
    const char *commit;       // 12 hex digits, with "-dirty" for a changed tree; or "unknown"
    const char *compiler;     // such as "GNU 12.2.0"
    const char *flags;        // those that shape the code; may be longer than a line
    const char *precision;    // "double" or "single"
    const char *arch;         // HALOCLINE_ARCH
    const char *gpu_platform; // "cuda", "hip" or "none", in which case the rest are empty
    const char *gpu_targets;  // such as "80 90" or "gfx90a"
    const char *gpu_compiler;
    const char *gpu_flags;
} hc_build_facts;

extern const hc_build_facts hc_build;
