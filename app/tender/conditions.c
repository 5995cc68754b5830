// Holds the conditions of a vendor's run to a tender: its memory, nodes, duration and run rules.
#include "app/tender/internal.h"

#include <string.h>

static const double LEAST_FILL = 0.9;    // of the tender's share
static const double LEAST_MEMORY = 0.75; // that the job may use, of what the machine has

void hc_check_fill(const hc_judgement *a, const hc_job_settings *job) {
    const double fill = a->asked->settings.bench.fill, memory = number(a, "rank_memory");
    const double px = number(a, "partition/px"), py = number(a, "partition/py");
    if (fill == 0 || !(px >= 1 && py >= 1 && px * py <= INT32_MAX))
        return;
    const bool on_device = !hc_json_says(a->report, "backend", "cpu");
    const double share = hc_bench_bytes(job, (int)px, (int)py, on_device) / memory;
    if (share < LEAST_FILL * fill)
        hc_add_finding(a, a->reasons,
                       "its fields fill %.2g%% of a rank's memory, and the tender asks for %g%%",
                       100 * share, 100 * fill);
    const double installed = number(a, "gpus") > 0
                                 ? number(a, "machine/gpu_memory") * number(a, "gpus")
                                 : number(a, "machine/memory") * number(a, "nodes");
    if (!(memory * number(a, "ranks") >= LEAST_MEMORY * installed))
        hc_add_finding(a, a->rules, "the job could use only %s of the machine's %s of memory",
                       hc_bytes_text(memory * number(a, "ranks")).text,
                       hc_bytes_text(installed).text);
}

// The count of ranks on each host, in the order of the hosts' first ranks.
static json_t *count_hosts(const hc_judgement *a) {
    json_t *hosts = json_object();
    HC_EACH_ITEM (rank, n, a->report, "binding") {
        const char *host = hc_json_get_text(rank, "host");
        json_object_set_new(hosts, host, json_real(hc_json_get(hosts, host) + 1));
    }
    return hosts;
}

// MPI can be told to take each rank for a node of its own, so the hosts' names count too.
static void check_nodes(const hc_judgement *a) {
    json_t *hosts = count_hosts(a);
    const double named = (double)json_object_size(hosts), nodes = number(a, "nodes");
    json_decref(hosts);
    if (named != nodes)
        hc_add_finding(a, a->reasons, "nodes is %g, but the count of hosts in binding is %g", nodes,
                       named);
    if (nodes < a->tender->nodes)
        hc_add_finding(a, a->reasons, "it ran on %g node%s, and the tender asks for %d", nodes,
                       nodes == 1 ? "" : "s", a->tender->nodes);
}

// Deals the ranks round a ring, as hc_deal_over_nodes does. Two neighbours can share a host only
// once it is the last with ranks left, so the last two turns show it.
static bool neighbours_share_a_host(const hc_judgement *a) {
    json_t *hosts = count_hosts(a), *ranks;
    const char *host, *previous = NULL;
    int most = 0;
    bool share = false;
    json_object_foreach (hosts, host, ranks)
        most = hc_imax(most, (int)json_real_value(ranks));
    for (int turn = hc_imax(1, most - 1); turn <= most; turn++)
        json_object_foreach (hosts, host, ranks) {
            if (json_real_value(ranks) < turn)
                continue;
            share |= host == previous;
            previous = host;
        }
    share |= previous == json_object_iter_key(json_object_iter(hosts));
    json_decref(hosts);
    return share;
}

static void check_network(const hc_judgement *a) {
    const double sent = number(a, "bytes_sent"), off_node = number(a, "bytes_off_node");
    json_t *list = a->tender->nodes > 1 ? a->reasons : a->rules;
    if (!(sent > 0 && off_node == sent))
        hc_add_finding(a, list,
                       "%.3g%% of its bytes left the node, so it did not measure the network alone",
                       sent > 0 ? 100 * off_node / sent : 0);
    else if (neighbours_share_a_host(a))
        hc_add_finding(a, list,
                       "it says that every byte left the node, but neighbours shared a host");
}

// The report lists the rules that it broke. That list may have been emptied, so where it is empty
// the evidence is read too.
static void check_run_rules(const hc_judgement *a) {
    const size_t listed = json_array_size(json_object_get(a->report, "unofficial_reasons"));
    bool admitted = false;
    HC_EACH_ITEM (item, n, a->report, "unofficial_reasons") {
        const char *reason = json_is_string(item) ? json_string_value(item) : "?";
        if (strcmp(reason, HC_BLIND_REASON) == 0 || strcmp(reason, HC_FAILED_REASON) == 0)
            continue; // the answer and the verdict are judged on their own
        admitted = true;
        if (a->tender->official || strcmp(reason, HC_SHORT_REASON) != 0)
            hc_add_finding(a, a->rules, "a run rule is broken: %.800s", reason);
    }
    const bool stacked = number(a, "ranks") > 1 && number(a, "partition/px") == 1 &&
                         number(a, "copies/0") == 1 && number(a, "copies/1") == number(a, "ranks");
    const struct {
        bool broken;
        const char *evidence;
    } rules[] = {
        {!(number(a, "duration") >= HC_OFFICIAL_SECONDS), "it lasted under a minute"},
        {strcmp(text(a, "settings/verify.inject"), "none") != 0, "a fault was injected"},
        {strcmp(text(a, "settings/bench.fresh_noise"), "on") == 0, "its rounds had fresh noise"},
        {hc_json_says(a->report, "backend", "emulated"), "the device was emulated"},
        {hc_json_is(a->report, "simulated_link"), "the link was simulated"},
        {a->asked->frozen->stacked && !stacked, "its copies were not stacked, one for each rank"},
        {hc_json_is(a->report, "official") != (listed == 0),
         "official and unofficial_reasons disagree"},
    };
    for (size_t n = 0; !admitted && n < sizeof rules / sizeof *rules; n++)
        if (rules[n].broken)
            hc_add_finding(a, a->reasons, "it does not list a run rule that it broke: %s",
                           rules[n].evidence);
}

void hc_check_conditions(const hc_judgement *a) {
    check_nodes(a);
    if (number(a, "duration") < a->asked->settings.bench.duration)
        hc_add_finding(a, a->reasons, "its duration is %.4g s, and the tender asks for %g s",
                       number(a, "duration"), a->asked->settings.bench.duration);
    if (a->asked->frozen->stacked)
        check_network(a);
    check_run_rules(a);
}
