// From the findings of all probes together to the suspects, and to the hosts to drain.
#include "verify/diagnose/blame.h"
#include "verify/diagnose/probes.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const hc_diagnosis *d;
    json_t **suspects; // by rank
    json_t *told;      // a set of what has been said already
    int *place;        // by rank
    bool *guilty;      // by place
} verdict;

// Takes over the finding.
static void add_finding(const verdict *v, int rank, json_t *finding) {
    if (!v->suspects[rank]) {
        v->suspects[rank] =
            json_pack("{si so}", "rank", rank, "host", hc_json_text(v->d->census->rank[rank].host));
        json_object_update(v->suspects[rank], finding);
    }
    hc_json_append(v->suspects[rank], "findings", "o", finding);
}

// A guilty place needs one finding from each probe for each of its ranks, and a link one for each
// of its ends, however many pairs of ranks have crossed it.
static bool is_news(const verdict *v, const json_t *fault, int rank, int peer) {
    const bool guilty = v->guilty[v->place[rank]];
    char key[80];
    snprintf(key, sizeof key, "%s %d %d %d", hc_json_get_text(fault, "probe"),
             hc_json_get(fault, "receiver") < 0, guilty ? rank : v->place[rank],
             guilty ? -1 : v->place[peer]);
    const bool known = json_object_get(v->told, key);
    json_object_set_new(v->told, key, json_true());
    return !known;
}

static void accuse(const verdict *v, const hc_pair *pair, const json_t *fault, int side) {
    const int rank = pair->end[side], peer = pair->end[!side];
    const int receiver = (int)hc_json_get(fault, "receiver");
    const bool guilty = v->guilty[v->place[rank]];
    if ((!guilty && (v->guilty[v->place[peer]] || receiver == peer)) ||
        !is_news(v, fault, rank, peer))
        return;
    const char *evidence = hc_json_get_text(fault, "evidence");
    const char *remedy = receiver >= 0 ? "stop using this link; check both adapters, their "
                                         "firmware and memory"
                         : !pair->load ? "check the binding, and that MPI uses shared memory"
                         : guilty      ? "check the node's adapter, cable and port"
                                       : "check the switches between the two, and MPI's transport";
    const char *subject = !guilty || (pair->load && v->d->guilty[v->place[rank]]) ? "slow link"
                          : pair->load ? "most links of this node are slow, as is that"
                                       : "most links of this rank are slow, as is that";
    char reason[512];
    if (receiver >= 0)
        snprintf(reason, sizeof reason, "a message %s rank %d arrived corrupted (%s path)",
                 receiver == rank ? "from" : "to", peer, evidence);
    else
        snprintf(reason, sizeof reason, "%s to rank %d on %s: %s", subject, peer,
                 v->d->census->rank[peer].host, evidence);
    add_finding(v, rank,
                json_pack("{sO so ss si}", "probe", json_object_get(fault, "probe"), "reason",
                          hc_json_text(reason), "remedy", remedy, "peer", peer));
}

// Between nodes the places that can be to blame are nodes, and within one they are ranks.
static void blame_pairs(const verdict *v, bool off_node) {
    const hc_diagnosis *d = v->d;
    const hc_pair *const after_all = d->pairs + d->pair_count;
    for (int rank = 0; rank < d->ranks; rank++) {
        v->place[rank] = off_node ? d->census->rank[rank].node : rank;
        v->guilty[rank] = off_node && d->guilty[rank];
    }
    hc_edge *edges = hc_allocate((size_t)d->pair_count + 1, sizeof *edges);
    int count = 0;
    for (const hc_pair *pair = d->pairs; pair < after_all; pair++)
        if ((pair->load > 0) == off_node)
            edges[count++] = (hc_edge){{pair->end[0], pair->end[1]}, pair->faults != NULL};
    hc_blame_places(edges, count, v->place, d->ranks, v->guilty);
    free(edges);

    json_object_clear(v->told);
    for (const hc_pair *pair = d->pairs; pair < after_all; pair++)
        for (size_t n = 0; (pair->load > 0) == off_node && n < json_array_size(pair->faults); n++)
            for (int side = 0; side < 2; side++)
                accuse(v, pair, json_array_get(pair->faults, n), side);
}

void hc_draw_verdict(hc_diagnosis *d) {
    const size_t ranks = (size_t)d->ranks;
    const verdict v = {d, (json_t **)hc_allocate(ranks, sizeof(json_t *)), json_object(),
                       hc_allocate(ranks, sizeof(int)), d->drained};
    for (size_t n = 0; n < json_array_size(d->against_ranks); n++) {
        json_t *finding = json_copy(json_array_get(d->against_ranks, n));
        const int rank = (int)hc_json_get(finding, "rank");
        json_object_del(finding, "rank");
        add_finding(&v, rank, finding);
    }
    blame_pairs(&v, false);
    blame_pairs(&v, true); // which leaves the guilty nodes

    json_t *tree = d->results->tree;
    hc_json_add(tree, "{s[] s[]}", "suspects", "drain");
    for (int rank = 0; rank < d->ranks; rank++) {
        if (v.suspects[rank])
            hc_json_append(tree, "suspects", "o", v.suspects[rank]);
        const char *host = d->census->rank[rank].host;
        if (v.guilty[rank] && !json_object_get(v.told, host)) { // MPI may split a host into nodes
            json_object_set_new(v.told, host, json_true());
            hc_json_append(tree, "drain", "o", hc_json_text(host));
        }
    }
    free((void *)v.suspects);
    json_decref(v.told);
    free(v.place);
}
