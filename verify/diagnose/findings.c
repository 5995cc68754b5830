// The recording of findings, advice and figures.
#include "verify/diagnose/probes.h"

#include <stdlib.h>
#include <string.h>

void hc_suspect(hc_diagnosis *d, int rank, int peer, const char *remedy, const char *format, ...) {
    char reason[1024];
    HC_FORMAT(reason, format);
    json_array_append_new(d->against_ranks,
                          json_pack("{si ss so so so*}", "rank", rank, "probe", d->probe, "reason",
                                    hc_json_text(reason), "remedy", hc_json_text(remedy), "peer",
                                    peer >= 0 ? json_integer(peer) : NULL));
    d->findings++;
}

void hc_drain(hc_diagnosis *d, int rank) {
    d->guilty[d->census->rank[rank].node] = true;
}

bool hc_is_host_specific(int having, int of) {
    return having < of || hc_world_get()->nodes == 1;
}

bool hc_is_outvoted(const hc_diagnosis *d, int rank, int odd_ranks) {
    if (hc_world_get()->nodes != 2)
        return true;
    const int on_first = hc_world_get()->node_ranks;
    return odd_ranks != (d->census->rank[rank].node == 0 ? on_first : d->ranks - on_first);
}

// `receiver` is the end that got a corrupted message, or -1.
static void add_fault(hc_diagnosis *d, hc_pair *pair, const char *evidence, int receiver) {
    pair->faults = pair->faults ? pair->faults : json_array();
    json_array_append_new(pair->faults, json_pack("{ss ss si}", "probe", d->probe, "evidence",
                                                  evidence, "receiver", receiver));
    d->findings++;
}

void hc_slow_pair(hc_diagnosis *d, hc_pair *pair, const char *format, ...) {
    char evidence[256];
    HC_FORMAT(evidence, format);
    add_fault(d, pair, evidence, -1);
}

void hc_corrupting_pair(hc_diagnosis *d, hc_pair *pair, int receiver, hc_halo_path path) {
    add_fault(d, pair, hc_halo_path_name(path), receiver);
}

static void add_remark(hc_diagnosis *d, const char *list, const char *text) {
    hc_json_append(d->results->tree, list, "{ss so}", "probe", d->probe, "text",
                   hc_json_text(text));
}

void hc_unexplained(hc_diagnosis *d, const char *format, ...) {
    char text[1024];
    HC_FORMAT(text, format);
    add_remark(d, "unexplained", text);
    d->findings++;
}

void hc_advise(hc_diagnosis *d, const char *format, ...) {
    char text[1024];
    HC_FORMAT(text, format);
    add_remark(d, "advice", text);
}

double hc_figure(hc_diagnosis *d, const char *name, double value) {
    json_object_set_new(d->figures, name, hc_json_number(value));
    return value;
}

static int far_partner(int rank, int ranks) {
    const int half = ranks / 2;
    return rank < 2 * half ? hc_shifted_partner(rank, ranks, half, 0) : rank;
}

hc_channel hc_far_channel(const hc_diagnosis *d, hc_halo_path path) {
    return (hc_channel){d->domain, d->device, path, far_partner(d->rank, d->ranks),
                        d->census->crowded};
}

void hc_suspect_corruption(hc_diagnosis *d, bool intact, const char *how, const char *remedy) {
    bool *all = hc_gather(MPI_COMM_WORLD, &intact, sizeof intact);
    if (all && memchr(all, false, (size_t)d->ranks))
        hc_draw_verdict(d); // which may have a host to blame by now
    for (int rank = 0; all && rank < d->ranks; rank++) {
        const int sender = far_partner(rank, d->ranks);
        if (all[rank])
            continue;
        const bool sender_guilty =
            d->drained[d->census->rank[sender].node] && !d->drained[d->census->rank[rank].node];
        hc_suspect(d, sender_guilty ? sender : rank, sender_guilty ? rank : sender, remedy,
                   "a message %s rank %d arrived corrupted, %s", sender_guilty ? "to" : "from",
                   sender_guilty ? rank : sender, how);
    }
    free(all);
}
