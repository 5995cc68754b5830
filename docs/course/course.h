// For each exercise, this file declares the function that you write, and then those you can call.
#pragma once

#include "comm/halo.h"

// 1. corners. A rank owns the cells (0, 0) to (nx - 1, ny - 1). Its halo is `width` cells wide.
void fill_halos(int nx, int ny, int width);

// Every rank sends a box of cells to its neighbour in the direction (dx, dy). The box may include
// halo cells. When this returns, the box from the opposite neighbour has been stored in the halo.
void send_cells(int dx, int dy, hc_box cells);

// 2. staging. The halo stream is still packing `send`, and will unpack `receive` when you return.
typedef struct {
    char *send, *receive;               // in device memory
    char *pinned_send, *pinned_receive; // in pinned host memory
    size_t bytes;                       // of each of the four
} buffers;
void exchange(hc_device *device, buffers b);

// MPI_Sendrecv with the other rank, from a library that takes only host memory.
void plain_mpi(const char *send, char *receive, size_t bytes);

// 3. streams. You may use the event as you like.
void ordered_step(hc_device *device, hc_event *packed);

typedef enum {
    UPDATE,   // compute stream: writes the field
    PACK,     // halo stream:    reads the field, writes the send buffer
    INTERIOR, // compute stream: reads the field; by far the longest
    MESSAGES, // host:           MPI reads the send buffer and writes the receive buffer
    UNPACK,   // halo stream:    reads the receive buffer, writes the halo
    EDGES,    // compute stream: reads the halo
    TASKS
} task;

// Queues a kernel on its stream. MESSAGES runs on the host instead, and is done when this returns.
void start(task t);

// 4. overlap. The halo is one row in the south, row -1, and one in the north, row `rows`.
void overlapped_step(hc_halo *halo, int rows);

// Computes row j of the result from rows j - 1, j and j + 1 of the field.
void compute_row(int j);

// 5. arenas. In every step exchanges 0 and 1 are in flight together, and then exchange 2 alone.
// Exchange n takes two blocks of bytes[n] from your arena, and gives them back when it ends.
hc_arena *message_arena(hc_arena_source source, const size_t bytes[3]);

// Sends a block. MPI first registers the hunk that contains it, unless that is already registered.
void send_block(const void *block);

// 6. scaling. A curve is a list of runs, in order of their ranks.
typedef struct {
    int ranks;
    double cells;   // of the whole grid
    double seconds; // for one step
} run;

// The efficiency of `other`, relative to the curve's first run.
double efficiency(run first, run other);

// The ranks of the fastest run whose efficiency is at least `min_efficiency`.
int ranks_to_ask_for(const run *curve, int count, double min_efficiency);
