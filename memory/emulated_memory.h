// The emulated device's memory. Each hunk is mapped twice: at a public address, which faults unless
// queued work is running, and at a second address, which is always open and is given to MPI.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// NULL when the system has no more.
void *hc_emulated_map(size_t bytes);
void hc_emulated_unmap(void *hunk);

// Opens or closes the public addresses of all hunks.
void hc_emulated_set_access(bool open);

// The second address of a public one. Any other address is returned as it is.
void *hc_emulated_second_address(void *address);
