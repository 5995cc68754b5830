// Which cores a rank may use, and how many threads it starts.
#pragma once

#include "comm/runtime.h"

#include <sched.h>

// Sets the world's `threads` and `crowded`. Collective over the ranks of one node.
void hc_choose_threads(MPI_Comm node, hc_world *world);

// Of CPU_SETSIZE entries, sets 1 for each core that this process may run on.
void hc_mark_cores(int *allowed);

// The cores that this process could be bound to.
cpu_set_t hc_permitted_cores(void);
