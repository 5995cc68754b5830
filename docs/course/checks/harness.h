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

// The caller closes the device.
hc_device *open_device(hc_backend backend, hc_schedule schedule);

// Partitions a grid that is periodic in x and in y. With px = 0, Halocline chooses the shape of the
// subdomains. The caller destroys the partition.
hc_partition partition_grid(int nx, int ny, int ranks, int px);

// MPI_Sendrecv with a deadline.
void send_and_receive(const void *send, int to, void *receive, int from, size_t bytes);
