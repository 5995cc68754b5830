// Noise that is uniform from -amplitude to amplitude.
#include "verify/bench/noise_kernel.h"

#include "grid/kernel.h"

HC_KERNEL(hc_add_noise, tile, a) {
    for (int k = 0; k < tile.levels; k++)
        HC_EACH_SCALAR (p, tile) {
            const int i = (a->x + p.i) % a->patch_nx, j = (a->y + p.j) % a->patch_ny;
            const hc_word cell = ((hc_word)k * a->patch_ny + j) * a->patch_nx + i;
            const int random = (int)(hc_hash(a->seed + cell) >> 40) - (1 << 23); // exact in a float
            a->values[k * tile.plane + p.c] += a->amplitude * ((hc_real)random / (1 << 23));
        }
}
