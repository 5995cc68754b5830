// Turns the findings of the arithmetic probe into advice on compiler flags.
#include "grid/arithmetic.h"

#include "grid/words.h"
#include "memory/text.h"

#include <float.h>

static const char *const advice[HC_FLAWS] = {
    [HC_REASSOCIATED] = "sums are reassociated (drop -ffast-math, -Ofast, -fassociative-math and "
                        "-fp-model=fast)",
    [HC_RECIPROCAL] = "divisions become products (drop -freciprocal-math and --use_fast_math)",
    [HC_FINITE_ONLY] = "NaN goes unseen (drop -ffinite-math-only)",
    [HC_CONTRACTED] = "a * b + c is contracted (use -ffp-contract=off, -Mnofma or --fmad=false)",
    [HC_FLUSHED] = "denormals are flushed (drop -ffast-math, -Ofast, -ftz and -Mflushz from the "
                   "link line too, and any library built with them)",
};

static bool explain(unsigned flaws, const char *where, const char *kind, hc_error *error) {
    if (flaws == 0)
        return true;
    hc_fail(error, HC_EXIT_SYSTEM,
            "the arithmetic of the %s %s is not IEEE 754, by a fault of the build and not of the "
            "hardware",
            where, kind);
    for (int n = 0; n < HC_FLAWS; n++)
        if (flaws >> n & 1)
            hc_append(error->text, sizeof error->text, "; %s", advice[n]);
    return false;
}

bool hc_check_arithmetic(hc_device *device, hc_error *error) {
    hc_words found = hc_words_create(device, 1);
    const hc_real least = sizeof(hc_real) == 8 ? (hc_real)DBL_MIN : FLT_MIN;
    const volatile hc_probe_arithmetic_args hidden = {
        1 + HC_EPSILON, 1 - HC_EPSILON, 5, HC_R(1.0 / 3), least, NAN, found.word};
    const hc_probe_arithmetic_args args = hidden;
    const hc_layout layout = hc_layout_of(1, 1, 0);
    const hc_launch launch = hc_launch_on(device, &layout, (hc_box){0, 0, 1, 1}, 1);
    hc_probe_arithmetic(&launch, &args);
    const unsigned in_kernels = (unsigned)*hc_words_read(&found);
    hc_words_destroy(&found);
    return explain(hc_flaws_of(&args), "host", "code", error) &&
           explain(in_kernels, hc_backend_name(device->settings.backend), "kernels", error);
}
