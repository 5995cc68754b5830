// Adapters and GPUs that have come up slower than they can run, by what sysfs says.
#include "verify/diagnose/probes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM = 17 };

// The rank's GPU, and on a node's first rank its adapters.
typedef struct {
    int count;
    hc_adapter item[ROOM];
} inventory;

// A GPU lowers its PCIe speed whenever it is idle, so only its width counts.
static void judge(hc_diagnosis *d, int rank, const hc_adapter *a, double best_rate) {
    const hc_pcie *pcie = &a->pcie;
    const bool gpu = strncmp(a->name, "GPU ", 4) == 0;
    if (pcie->width < pcie->max_width || (!gpu && pcie->speed > 0 && pcie->speed < pcie->max_speed))
        hc_suspect(d, rank, -1, "reseat the card, and check its slot and the BIOS",
                   "%s has PCIe x%g at %g GT/s, but can do x%g at %g GT/s", a->name, pcie->width,
                   pcie->speed, pcie->max_width, pcie->max_speed);
    if (a->rate > 0 && a->rate < best_rate)
        hc_suspect(d, rank, -1, "reseat or replace the cable, and check the switch port",
                   "%s runs at %g Gbit/s, but at %g on another node", a->name, a->rate, best_rate);
}

static json_t *describe(int rank, const hc_adapter *a) {
    return json_pack("{si so sb so so so so so}", "rank", rank, "name", hc_json_text(a->name), "up",
                     a->up, "gbit_per_second", hc_json_number(a->rate), "pcie_width",
                     hc_json_number(a->pcie.width), "pcie_max_width",
                     hc_json_number(a->pcie.max_width), "pcie_speed", hc_json_number(a->pcie.speed),
                     "pcie_max_speed", hc_json_number(a->pcie.max_speed));
}

// sysfs has no greatest rate for a port, so the best of that name in the job stands in for it.
static void judge_all(hc_diagnosis *d, const inventory *all, json_t *list) {
    json_t *best = json_object();
    for (int pass = 0; pass < 2; pass++)
        for (int rank = 0; rank < d->ranks; rank++)
            for (const hc_adapter *a = all[rank].item; a < all[rank].item + all[rank].count; a++) {
                const double rate = json_number_value(json_object_get(best, a->name));
                if (pass == 0 && a->up)
                    json_object_set_new(best, a->name, json_real(fmax(rate, a->rate)));
                if (pass == 1 && a->up)
                    judge(d, rank, a, rate);
                if (pass == 1)
                    json_array_append_new(list, describe(rank, a));
            }
    json_decref(best);
}

bool hc_inspect_adapters(hc_diagnosis *d) {
    const char *root = d->settings->sysfs;
    inventory own = {0};
    if (*root && hc_world_get()->node_rank == 0)
        own.count = hc_sysfs_adapters(root, own.item, ROOM - 1);
    if (*root && d->device->gpu >= 0) {
        hc_adapter *gpu = &own.item[own.count++];
        *gpu = (hc_adapter){.up = true, .pcie = hc_sysfs_pcie(root, d->device->bus_id)};
        snprintf(gpu->name, sizeof gpu->name, "GPU %.24s", d->device->bus_id);
    }
    inventory *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    json_t *list = json_array();
    if (all)
        judge_all(d, all, list);
    json_object_set_new(d->figures, "adapters", list);
    free(all);
    bool known = false;
    for (int n = 0; n < own.count; n++)
        known |= own.item[n].rate > 0 || own.item[n].pcie.width > 0;
    return hc_worst(known) > 0;
}
