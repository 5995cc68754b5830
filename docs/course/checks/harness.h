// What the six checks share. None of them depends on how long anything takes.
#pragma once

#include "comm/runtime.h"
#include "docs/course/course.h"

// Each check defines this, and runs on the number of ranks in its `// ranks:` line.
void check(void);

// Prints on rank 0 only.
void say(const char *format, ...) HC_PRINTF(1, 2);

// Prints a claim, which passes if it holds on every rank. Collective.
void require(bool holds, const char *claim, ...) HC_PRINTF(2, 3);

// A device may run queued work at any time until something waits for it. So a check that uses one
// tries it under all of these: all work as late as it may, all work at once, and the student's work
// at once while the work before it is late.
typedef enum { LAZY, EAGER, MIXED, SCHEDULES } schedule;
extern const char *const schedule_names[SCHEDULES];

// The caller closes the device. MIXED is lazy, and the check itself hurries some work.
hc_device *open_device(hc_backend backend, schedule when);

// Partitions a grid that is periodic in x and in y. With px = 0, Halocline chooses the shape of the
// subdomains. The caller destroys the partition.
hc_partition partition_grid(int nx, int ny, int ranks, int px);

// MPI_Sendrecv with a deadline.
void send_and_receive(const void *send, int to, void *receive, int from, size_t bytes);
