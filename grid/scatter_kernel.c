// Copies cells from one list of places to another.
#include "grid/scatter_kernel.h"

#include "grid/kernel.h"

HC_INLINE bool is_stamp(ptrdiff_t index) {
    return index < HC_STAMP_INDEX(INT32_MAX);
}

HC_KERNEL(hc_move_cells, tile, a) {
    HC_EACH_SCALAR (p, tile) {
        const hc_move move = a->move[p.i];
        const hc_real value = is_stamp(move.from) ? a->stamp : a->from[move.from];
        if (is_stamp(move.to))
            a->seen[move.to - HC_STAMP_INDEX(0)] = value;
        else
            a->to[move.to] = value;
    }
}
