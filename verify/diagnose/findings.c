// The findings: suspects, advice and figures.
#include "verify/diagnose/probes.h"

#include <stdlib.h>

void hc_suspect(hc_diagnosis *d, int rank, int peer, const char *remedy, const char *format, ...) {
    char reason[1024];
    HC_FORMAT(reason, format);
    json_t *finding = json_pack("{ss so so}", "probe", d->probe, "reason", hc_json_text(reason),
                                "remedy", hc_json_text(remedy));
    if (peer >= 0)
        json_object_set_new(finding, "peer", json_integer(peer));
    if (!d->suspects[rank]) {
        d->suspects[rank] =
            json_pack("{si so}", "rank", rank, "host", hc_json_text(d->census->rank[rank].host));
        json_object_update(d->suspects[rank], finding);
    }
    hc_json_append(d->suspects[rank], "findings", "o", finding);
    d->findings++;
}

void hc_advise(hc_diagnosis *d, const char *format, ...) {
    char text[1024];
    HC_FORMAT(text, format);
    hc_json_append(d->results->tree, "advice", "{ss so}", "probe", d->probe, "text",
                   hc_json_text(text));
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
    for (int rank = 0; all && rank < d->ranks; rank++)
        if (!all[rank])
            hc_suspect(d, rank, far_partner(rank, d->ranks), remedy,
                       "a message from rank %d arrived corrupted, %s", far_partner(rank, d->ranks),
                       how);
    free(all);
}
