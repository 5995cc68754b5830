// Waiting for MPI requests with a deadline, and naming the rank that is to blame when it passes.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

// Lets MPI make progress, and tells whether all the requests are complete. Never blocks.
bool hc_test(int count, MPI_Request *requests);

// MPI_Waitall with the deadline of hc_world_set_timeout. Past it the job ends with exit status 3.
// `what` completes "waited for", as in "a reduction".
void hc_wait(int count, MPI_Request *requests, const char *what);

// Lets this much time pass, during which the requests, if any, keep moving.
void hc_pause(double seconds, int count, MPI_Request *requests);

// The model's step, for the report of a hang or a crash; it is -1 until one is noted.
void hc_wait_note_step(int64_t step);
int64_t hc_wait_step(void);

// The fault `hang`: stops answering for good.
void hc_hang(const char *where) __attribute__((noreturn));

// For comm/world.c. Between these two collective calls, ranks can ask who is still answering.
void hc_roll_call_open(void);
void hc_roll_call_close(void);
