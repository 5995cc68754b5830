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
static bool is_below_limit(const hc_adapter *a, hc_pcie link) {
    const bool gpu = strncmp(a->name, "GPU ", 4) == 0;
    return link.width < link.max_width || (!gpu && link.speed > 0 && link.speed < link.max_speed);
}

// A link trains to the most that both its ends can do, so only less than that is a fault.
static void judge_links(hc_diagnosis *d, int rank, const hc_adapter *a) {
    for (int n = 0; n < HC_PCIE_LINKS; n++) {
        const hc_pcie link = a->path.link[n].pcie;
        if (!is_below_limit(a, link))
            continue;
        char where[64] = "";
        if (n > 0)
            hc_append(where, sizeof where, " above the switch at %s", a->path.link[n].address);
        hc_suspect(d, rank, -1,
                   n > 0 ? "reseat the switch's riser or cable, and check the BIOS"
                         : "reseat the card, and check its slot and the BIOS",
                   "%s has PCIe x%g at %g GT/s%s, but can do x%g at %g GT/s", a->name, link.width,
                   link.speed, where, link.max_width, link.max_speed);
        hc_drain(d, rank);
    }
}

// GT/s over all lanes that a card can reach in its slot, or 0 if that is unknown.
static double slot_rate(const hc_adapter *a) {
    return a->path.link[0].pcie.max_width * a->path.link[0].pcie.max_speed;
}

static hc_label key_of(const hc_adapter *a) {
    hc_label key;
    snprintf(key.text, sizeof key.text, "%g %g", a->rate, slot_rate(a));
    return key;
}

// sysfs says neither how fast a port should be nor which slot a card belongs in. So the best of the
// same name in the job is the standard.
static void judge_against_best(hc_diagnosis *d, int rank, const hc_adapter *a, const json_t *best) {
    const double rate = hc_json_get(best, "rate"), slot = hc_json_get(best, "slot");
    const hc_pcie link = a->path.link[0].pcie;
    const bool slow_port = a->rate > 0 && a->rate < rate;
    const bool slow_slot = slot_rate(a) > 0 && slot_rate(a) < slot;
    if (slow_port)
        hc_suspect(d, rank, -1, "reseat or replace the cable, and check the switch port",
                   "%s runs at %g Gbit/s, but at %g on another node", a->name, a->rate, rate);
    if (slow_slot)
        hc_suspect(d, rank, -1, "compare the card, its slot and the BIOS with another node's",
                   "%s is limited to PCIe x%g at %g GT/s, but can do more on another node", a->name,
                   link.max_width, link.max_speed);
    // One node with a better card than the rest is no reason to drain the rest.
    const double alike = hc_json_get(json_object_get(best, "with_rates"), key_of(a).text);
    if ((slow_port || slow_slot) && 2 * alike <= hc_json_get(best, "count"))
        hc_drain(d, rank);
}

// `best` maps a name to what its adapters have shown so far: the greatest rate and slot rate, how
// many there are, and how many have each pair of rates.
static void note_best(json_t *best, const hc_adapter *a) {
    json_t *seen = hc_json_member(best, a->name), *with_rates = hc_json_member(seen, "with_rates");
    hc_json_add(seen, "{sf sf sf}", "rate", fmax(hc_json_get(seen, "rate"), a->rate), "slot",
                fmax(hc_json_get(seen, "slot"), slot_rate(a)), "count",
                hc_json_get(seen, "count") + 1);
    hc_json_add(with_rates, "{sf}", key_of(a).text, hc_json_get(with_rates, key_of(a).text) + 1);
}

static json_t *describe(int rank, const hc_adapter *a) {
    const hc_pcie card = a->path.card;
    return json_pack("{si so sb so so so so so}", "rank", rank, "name", hc_json_text(a->name), "up",
                     a->up, "gbit_per_second", hc_json_number(a->rate), "pcie_width",
                     hc_json_number(card.width), "pcie_max_width", hc_json_number(card.max_width),
                     "pcie_speed", hc_json_number(card.speed), "pcie_max_speed",
                     hc_json_number(card.max_speed));
}

static void judge_all(hc_diagnosis *d, const inventory *all, json_t *list) {
    json_t *best = json_object();
    for (int rank = 0; rank < d->ranks; rank++)
        for (const hc_adapter *a = all[rank].item; a < all[rank].item + all[rank].count; a++) {
            json_array_append_new(list, describe(rank, a));
            if (a->up)
                note_best(best, a);
        }
    for (int rank = 0; rank < d->ranks; rank++)
        for (const hc_adapter *a = all[rank].item; a < all[rank].item + all[rank].count; a++)
            if (a->up) {
                judge_links(d, rank, a);
                judge_against_best(d, rank, a, json_object_get(best, a->name));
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
        *gpu = (hc_adapter){.up = true, .path = hc_sysfs_pcie(root, d->device->bus_id)};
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
        known |= own.item[n].rate > 0 || own.item[n].path.card.width > 0;
    return hc_worst(known) > 0;
}
