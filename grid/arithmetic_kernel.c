// Runs the probe of the arithmetic where kernels run.
#include "grid/arithmetic.h"

#include "grid/kernel.h"

HC_KERNEL(hc_probe_arithmetic, tile, a) {
    HC_EACH_SCALAR (p, tile)
        a->flaws[p.c] = hc_flaws_of(a);
}
