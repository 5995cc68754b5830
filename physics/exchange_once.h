// An exchange for what never changes.
#pragma once

#include "comm/halo.h"

// Builds a plan, uses it once and destroys it. Collective.
static inline void hc_halo_exchange_once(hc_domain *domain, const hc_halo_group *group) {
    hc_halo *halo = hc_halo_create(domain, group);
    hc_halo_exchange(halo);
    hc_stream_wait(domain->device, HC_STREAM_COMPUTE);
    hc_halo_destroy(halo);
}
