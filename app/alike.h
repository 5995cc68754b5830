// Whether all ranks run in the same way. A node whose GPUs are dead falls back to its CPUs, gives
// the right bits, and holds the whole job to its pace.
#pragma once

#include "comm/domain.h"

// Fails with HC_EXIT_SYSTEM, naming the hosts, if ranks differ in back end or halo path.
// Collective.
bool hc_check_alike(const hc_domain *domain, hc_error *error);
