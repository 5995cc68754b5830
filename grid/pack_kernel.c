// Packs, wraps and unpacks halos and scatters. Halos move as integers, so any bit pattern survives.
#include "grid/kernel.h"
#include "grid/pack.h"

// The level of a field that a work item moves a piece of.
typedef struct {
    char *data;
    ptrdiff_t pitch;
    ptrdiff_t before; // bytes that each cell has in a message ahead of this level
    int size, piece;
} hc_field_level;

// A rectangle of elements in memory.
typedef struct {
    char *first;
    ptrdiff_t pitch;
} hc_view;

// Arrays among the arguments are indexed, never walked with a pointer: hipcc would then copy the
// arguments for each thread.
HC_INLINE hc_field_level level_of(hc_tile tile, const hc_transfer *a) {
    ptrdiff_t k = tile.box.x / a->pieces, before = 0;
    int n = 0;
    for (; k >= a->field[n].levels; n++) {
        k -= a->field[n].levels;
        before += (ptrdiff_t)a->field[n].levels * a->field[n].size;
    }
    const int size = a->field[n].size;
    const hc_field_level level = {a->field[n].data + k * a->field[n].plane * size,
                                  a->field[n].pitch, before + k * size, size,
                                  tile.box.x % a->pieces};
    return level;
}

HC_INLINE hc_view in_field(hc_field_level level, hc_box box) {
    const hc_view view = {level.data + (box.y * level.pitch + box.x) * level.size, level.pitch};
    return view;
}

HC_INLINE hc_view in_message(hc_field_level level, hc_box box, const hc_pack_side *side) {
    const hc_view view = {side->message + sizeof(hc_stamp) + level.before * hc_box_cells(box),
                          box.nx};
    return view;
}

// A work item's share of a box, cut across its longer side and counted from the box's corner.
HC_INLINE hc_tile piece_of(hc_tile tile, hc_box box, int piece, int pieces) {
    const hc_box whole = {0, 0, box.nx, box.ny};
    tile.box = whole;
    if (pieces > 1) {
        const int length = hc_pieces(hc_imax(box.nx, box.ny), pieces);
        const hc_box columns = {piece * length, 0, length, box.ny};
        const hc_box rows = {0, piece * length, box.nx, length};
        tile.box = hc_box_overlap(whole, box.nx > box.ny ? columns : rows);
    }
    return tile;
}

HC_INLINE void move(int size, char *to, ptrdiff_t t, const char *from, ptrdiff_t f) {
    if (size == 8)
        ((uint64_t *)to)[t] = ((const uint64_t *)from)[f];
    else
        ((uint32_t *)to)[t] = ((const uint32_t *)from)[f];
}

HC_INLINE void copy_rows(hc_tile tile, int nx, int size, hc_view to, hc_view from) {
    tile.box.nx = nx;
    tile.pitch = to.pitch;
    HC_EACH (p, tile)
        move(size, to.first, p.c, from.first, p.c + p.j * (from.pitch - to.pitch));
}

// The rows of a western or eastern side are too short for a vector loop to start up. Told their
// length, the compiler makes each a move or two.
HC_INLINE void copy_sized(hc_tile tile, int size, hc_view to, hc_view from) {
    if (HC_SPECIALISE && tile.box.nx == 1)
        copy_rows(tile, 1, size, to, from);
    else if (HC_SPECIALISE && tile.box.nx == 2)
        copy_rows(tile, 2, size, to, from);
    else if (HC_SPECIALISE && tile.box.nx == 3)
        copy_rows(tile, 3, size, to, from);
    else
        copy_rows(tile, tile.box.nx, size, to, from);
}

HC_INLINE void copy(hc_tile tile, int size, hc_view to, hc_view from) {
    if (size == 8)
        copy_sized(tile, 8, to, from);
    else
        copy_sized(tile, 4, to, from);
}

// A halo deeper than an unsplit axis is long goes round that axis more than once.
HC_INLINE void copy_own(hc_tile tile, const hc_transfer *a, hc_field_level level, hc_view to,
                        hc_box from) {
    const hc_tile piece = piece_of(tile, from, level.piece, a->pieces);
    if (from.nx <= a->nx && from.ny <= a->ny) {
        copy(piece, level.size, to, in_field(level, from));
        return;
    }
    HC_EACH_SCALAR (p, piece)
        move(level.size, to.first, p.j * to.pitch + p.i, level.data,
             hc_wrap(from.y + p.j, a->ny) * level.pitch + hc_wrap(from.x + p.i, a->nx));
}

// A point for each side in the first work item, and none in the others.
HC_INLINE hc_tile stamps_of(hc_tile tile, const hc_transfer *a) {
    const hc_box sides = {0, 0, a->sides, tile.box.x == 0};
    tile.box = sides;
    return tile;
}

HC_KERNEL(hc_pack, tile, a) {
    const hc_field_level level = level_of(tile, a);
    for (int n = 0; n < a->sides; n++)
        copy_own(tile, a, level, in_message(level, a->side[n].from, &a->side[n]), a->side[n].from);
    HC_EACH_SCALAR (p, stamps_of(tile, a))
        *(hc_stamp *)a->side[p.i].message = a->stamp;
}

HC_KERNEL(hc_wrap_round, tile, a) {
    const hc_field_level level = level_of(tile, a);
    for (int n = 0; n < a->sides; n++)
        copy_own(tile, a, level, in_field(level, a->side[n].to), a->side[n].from);
}

HC_KERNEL(hc_unpack, tile, a) {
    const hc_field_level level = level_of(tile, a);
    for (int n = 0; n < a->sides; n++)
        copy(piece_of(tile, a->side[n].to, level.piece, a->pieces), level.size,
             in_field(level, a->side[n].to), in_message(level, a->side[n].to, &a->side[n]));
    HC_EACH_SCALAR (p, stamps_of(tile, a))
        a->seen[p.i] = *(const hc_stamp *)a->side[p.i].message;
}

HC_INLINE bool is_stamp(ptrdiff_t index) {
    return index < HC_STAMP_INDEX(INT32_MAX);
}

HC_KERNEL(hc_move_cells, tile, a) {
    HC_EACH_SCALAR (p, tile) {
        const hc_move next = a->move[p.i];
        const int first = p.j * HC_LEVELS_IN_A_MOVE;
        if (!is_stamp(next.from) && !is_stamp(next.to))
            for (int k = first; k < hc_imin(first + HC_LEVELS_IN_A_MOVE, a->levels); k++)
                a->to[next.to + k * a->to_plane] = a->from[next.from + k * a->from_plane];
        else if (first == 0 && is_stamp(next.from))
            a->to[next.to] = a->stamp;
        else if (first == 0)
            a->seen[next.to - HC_STAMP_INDEX(0)] = a->from[next.from];
    }
}
