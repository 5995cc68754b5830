// The kernels that inspect a model's state, and the one that corrupts it.
//
// No rank splits a column. So a column is summed in a fixed order and the columns are added as
// integers, and every result is the same on any partition and back end.
#include "grid/kernel.h"
#include "verify/state/kernels.h"

// The inner hash makes neighbouring indices unlike. The outer one is one-to-one, so a change to a
// single value always changes the sum.
HC_INLINE hc_word hash_point(hc_word index, hc_real value) {
    return hc_hash(hc_hash(index + 1) + (value == 0 ? 0 : hc_bits_of(value)));
}

HC_KERNEL(hc_hash_field, tile, a) {
    HC_TALLY(total, 1);
    hc_tally_clear(total, 1);
    const hc_word columns = hc_box_cells(a->patch), first = (hc_word)a->field << 48;
    HC_EACH_SCALAR (p, tile) {
        const hc_word column = (hc_word)(p.j - a->patch.y) * a->patch.nx + (p.i - a->patch.x);
        const int wet = hc_imin((int)a->levels[p.c], a->nz);
        hc_word sum = 0;
        for (int k = 0; k < wet; k++)
            sum += hash_point(first + k * columns + column, a->values[k * tile.plane + p.c]);
        hc_tally_add(total, sum);
    }
    hc_tally_flush(a->total, total, 1);
}

// Few enough rows at once for a CPU to prefetch, and few enough atomic additions for a GPU.
enum { LEVELS_AT_ONCE = 8 };

HC_KERNEL(hc_sum_bits, tile, a) {
    HC_TALLY(total, 1);
    hc_tally_clear(total, 1);
    const int levels = hc_imin(tile.levels, a->nz);
    for (int top = 0; top < levels; top += LEVELS_AT_ONCE) {
        const int bottom = hc_imin(top + LEVELS_AT_ONCE, levels);
        HC_EACH_SCALAR (p, tile) {
            hc_word sum = 0;
            for (int k = top; k < bottom; k++)
                sum += hc_bits_of(a->values[k * tile.plane + p.c] + 0);
            hc_tally_add(total, a->weight * sum);
        }
    }
    hc_tally_flush(a->total, total, 1);
}

typedef struct {
    double sum, error; // of value times thickness, and what rounding has dropped from it
    double gross;
    double least, greatest;
} column_integral;

// A compensated dot product: fma recovers the error of the product, and a two-sum that of the sum.
HC_INLINE void add_cell(column_integral *column, double value, double dz) {
    const double term = value * dz, sum = column->sum + term, taken = sum - column->sum;
    column->error += (column->sum - (sum - taken)) + (term - taken) + fma(value, dz, -term);
    column->sum = sum;
    column->gross += fabs(term);
    column->least = value < column->least ? value : column->least;
    column->greatest = value > column->greatest ? value : column->greatest;
}

HC_KERNEL(hc_integrate_tracer, tile, a) {
    HC_TALLY(net, HC_EXACT_WORDS);
    HC_TALLY(gross, HC_EXACT_WORDS);
    HC_TALLY(sources, HC_EXACT_WORDS);
    hc_tally_clear(net, HC_EXACT_WORDS);
    hc_tally_clear(gross, HC_EXACT_WORDS);
    hc_tally_clear(sources, HC_EXACT_WORDS);
    HC_EACH_SCALAR (p, tile) {
        const int wet = (int)a->mesh.cell.levels[p.c];
        if (wet > 0) {
            column_integral column = {0, 0, 0, INFINITY, -INFINITY};
            for (int k = 0; k < wet; k++)
                add_cell(&column, a->tracer ? a->tracer[k * tile.plane + p.c] : 1,
                         a->mesh.level[k].dz);
            const double area = 1.0 / a->mesh.row[p.j].per_area;
            const double eta_over_depth = (double)a->eta[p.c] * a->mesh.cell.per_depth[p.c];
            const double added = a->added ? a->added[p.c] : 0;
            hc_exact_tally(
                net, area * (column.sum + (column.error + column.sum * eta_over_depth - added)));
            hc_exact_tally(gross, area * column.gross);
            hc_exact_tally(sources, area * fabs(added));
            hc_atomic_max(&a->extremes[0], hc_ordered_bits(column.greatest));
            hc_atomic_max(&a->extremes[1], hc_ordered_bits(-column.least));
        }
    }
    hc_tally_flush(a->sums[HC_INTEGRAL_NET].word, net, HC_EXACT_WORDS);
    hc_tally_flush(a->sums[HC_INTEGRAL_GROSS].word, gross, HC_EXACT_WORDS);
    hc_tally_flush(a->sums[HC_INTEGRAL_ADDED].word, sources, HC_EXACT_WORDS);
}

// NaN fails every comparison, so it counts as over the limit too.
HC_INLINE hc_real infinite_if_over(hc_real limit, hc_real size, hc_real otherwise) {
    return hc_pick(size <= limit, otherwise, INFINITY);
}

// Dry points hold 0, so neither of the next two kernels needs a mask.
HC_KERNEL(hc_check_range, tile, a) {
    HC_PLANE(rate, 0);
    HC_EACH (p, tile)
        rate[p.s] = 0;
    for (int k = 0; k < hc_imin(tile.levels, a->nz); k++)
        HC_EACH (p, tile)
            rate[p.s] =
                infinite_if_over(a->limit, hc_abs(a->values[k * tile.plane + p.c]), rate[p.s]);
    HC_EACH_SCALAR (p, tile)
        if (rate[p.s] > 0)
            hc_atomic_max(a->rate, hc_ordered_bits(INFINITY));
}

HC_KERNEL(hc_measure_velocity, tile, a) {
    HC_PLANE(rate, 0);
    HC_PLANE(energy, 0);
    HC_EACH (p, tile)
        rate[p.s] = energy[p.s] = 0;
    for (int k = 0; k < tile.levels; k++) {
        const hc_real dz = a->mesh.level[k].dz, per_dz = a->mesh.level[k].per_dz;
        HC_EACH (p, tile) {
            const hc_real u = hc_abs(a->u[k * tile.plane + p.c]);
            const hc_real v = hc_abs(a->v[k * tile.plane + p.c]);
            const hc_real w = a->w && k > 0 ? hc_abs(a->w[k * tile.plane + p.c]) : 0;
            const hc_real here = u * a->mesh.row[p.j].per_dx + v * a->mesh.per_dy + w * per_dz;
            rate[p.s] = infinite_if_over(a->limit, u + v, hc_max(here, rate[p.s]));
            energy[p.s] += (u * u + v * v + w * w) * dz;
        }
    }
    HC_TALLY(total, HC_EXACT_WORDS);
    hc_tally_clear(total, HC_EXACT_WORDS);
    HC_EACH_SCALAR (p, tile) {
        hc_exact_tally(total, 0.5 * energy[p.s] / a->mesh.row[p.j].per_area);
        hc_atomic_max(a->rate, hc_ordered_bits(rate[p.s]));
    }
    hc_tally_flush(a->energy->word, total, HC_EXACT_WORDS);
}

HC_KERNEL(hc_find_thin_columns, tile, a) {
    HC_EACH_SCALAR (p, tile)
        if (a->eta[p.c] * a->per_depth[p.c] <= HC_R(-0.9))
            hc_atomic_max(a->alarm, a->stamp - ((hc_word)(a->y + p.j) * a->nx + a->x + p.i));
}

HC_KERNEL(hc_corrupt, tile, a) {
    HC_EACH_SCALAR (p, tile)
        for (int k = a->top; k < hc_imin(a->bottom, (int)a->levels[p.c]); k++) {
            hc_real *value = &a->values[k * tile.plane + p.c];
            const hc_real less = *value - a->loss * (1 + hc_abs(*value));
            *value = hc_real_of(hc_bits_of(less) ^ (hc_bits)a->flip);
        }
}
