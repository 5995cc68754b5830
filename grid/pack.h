// Kernels that move the edges of fields: into messages, out of messages, and round a periodic axis.
//
// For halos, one launch serves every side and field. It is over a row of `pieces` work items for
// each level of each field, with tiles of 1 by 1. A message is a stamp and then
// [field][level][j][i], unpadded.
#pragma once

#include "grid/launch.h"

enum { HC_PACK_FIELDS = 12, HC_PACK_SIDES = 8 };

// Who sent a message, and when.
typedef struct {
    int64_t step;
    int32_t sender;
    uint32_t exchange; // how many its plan had begun
} hc_stamp;

// Fields of 8-byte elements come before those of 4, which keeps both aligned in a message.
typedef struct {
    char *data; // cell (0, 0) of the first level
    ptrdiff_t pitch, plane;
    int levels, size; // of all members together; bytes an element
} hc_pack_field;

typedef struct {
    hc_box from; // own cells; where it reaches beyond them, they repeat
    hc_box to;   // halo cells
    char *message;
} hc_pack_side;

typedef struct {
    int nx, ny, pieces, sides;
    hc_pack_field field[HC_PACK_FIELDS];
    hc_pack_side side[HC_PACK_SIDES];
    hc_stamp stamp; // what packing puts on each message
    hc_stamp *seen; // where unpacking leaves the stamp of each side's message
} hc_transfer;

typedef hc_transfer hc_pack_args, hc_wrap_round_args, hc_unpack_args;

HC_DECLARE_KERNEL(hc_pack);       // `from` to `message`
HC_DECLARE_KERNEL(hc_wrap_round); // `from` to `to`
HC_DECLARE_KERNEL(hc_unpack);     // `message` to `to`

// In a scatter's list, stands for the stamp at the head of message n. No cell's index is so low.
#define HC_STAMP_INDEX(n) (PTRDIFF_MIN + (n))

typedef struct {
    ptrdiff_t from, to;
} hc_move;

enum { HC_LEVELS_IN_A_MOVE = 16 };

// Packs, unpacks or copies the cells of a scatter. Point (n, m) makes move n, for group m of
// HC_LEVELS_IN_A_MOVE levels. A move from a stamp writes `stamp`, and one to the stamp of message n
// writes seen[n].
typedef struct {
    const hc_move *move;
    const hc_real *from;
    hc_real *to;
    int levels;
    ptrdiff_t from_plane, to_plane; // from level to level
    hc_real stamp, *seen;
} hc_move_cells_args;
HC_DECLARE_KERNEL(hc_move_cells);
