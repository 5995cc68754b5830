// Prints the part of the tree of results that `halocline diagnose` fills.
#include "app/report/report.h"

#include <math.h>
#include <string.h>

enum { LISTED = 4, LISTED_SUSPECTS = 6, LISTED_FINDINGS = 2, LISTED_HOSTS = 12 };

static hc_label rank_label(const json_t *object) {
    hc_label label;
    snprintf(label.text, sizeof label.text, "rank %.0f", hc_json_get(object, "rank"));
    return label;
}

static void print_placement(const json_t *figures) {
    HC_EACH_ITEM (rank, n, figures, "ranks")
        if (n < LISTED)
            hc_show(rank, rank_label(rank).text, "{host}, cores {cores}, NUMA node {numa}%s",
                    hc_json_get(rank, "gpu") >= 0 ? ", GPU {gpu} at {bus_id}" : "");
}

static void print_rate(const json_t *figures, const char *label, const char *field, double scale,
                       const char *unit) {
    const json_t *slowest = NULL;
    HC_EACH_ITEM (rank, n, figures, "ranks")
        if (n == 0 || hc_json_get(rank, field) < hc_json_get(slowest, field))
            slowest = rank;
    if (json_object_get(figures, field))
        hc_show(slowest, label, "%.3g %s a rank; the least is %.3g, on rank {rank}",
                hc_json_get(figures, field) / scale, unit, hc_json_get(slowest, field) / scale);
}

static void print_detectable(const json_t *figures, const char *what) {
    if (hc_json_get(figures, "detectable_slowdown") > 0)
        hc_show(figures, "can detect", "%s that takes {detectable_slowdown:.3g} times as long",
                what);
}

// The sensors' extremes, each with the rank that has it.
static void print_sensors(const json_t *figures) {
    static const struct {
        const char *field, *words;
        double scale; // negative if the least is shown
    } shown[] = {{"temperature", "hottest CPU %.0f C", 1},
                 {"clock", "lowest clock %.2f GHz", -1e-9},
                 {"throttling_events", "most throttling events %.0f", 1},
                 {"gpu_temperature", "hottest GPU %.0f C", 1},
                 {"gpu_clock", "lowest GPU clock %.2f GHz", -1e-9},
                 {"corrected_errors", "most corrected errors %.0f", 1},
                 {"errors", "most errors %.0f", 1},
                 {"retransmissions", "most retransmissions %.0f", 1}};
    char text[512] = "";
    for (size_t k = 0; k < sizeof shown / sizeof *shown; k++) {
        double most = -INFINITY, rank = 0;
        HC_EACH_ITEM (row, n, figures, "sensors")
            if (shown[k].scale * hc_number_at(row, shown[k].field) > most) {
                most = shown[k].scale * hc_number_at(row, shown[k].field);
                rank = hc_json_get(row, "rank");
            }
        if (isinf(most))
            continue;
        hc_append(text, sizeof text, "%s", *text ? "; " : "");
        hc_append(text, sizeof text, shown[k].words, fabs(most));
        if (most != 0)
            hc_append(text, sizeof text, " (rank %.0f)", rank);
    }
    hc_say_item("sensors", "%s", text);
}

static void print_memory(const json_t *figures) {
    for (const char *const *space = (const char *const[]){"host", "device", NULL}; *space;
         space++) {
        const json_t *test = json_object_get(figures, *space);
        if (test)
            hc_show(test, *space, "{bytes:bytes} a rank, or %.2g%% of its memory, at %.3g GB/s",
                    100 * hc_json_get(test, "share"), 1e-9 * hc_json_get(test, "bytes_per_second"));
    }
}

static void print_noise(const json_t *figures) {
    hc_show(figures, "a core", "loses %.2f%% of its time; 99th percentile {tail:time}",
            100 * hc_json_get(figures, "lost_share"));
    print_detectable(figures, "a core");
}

static void print_network(const json_t *figures) {
    hc_say_item("all at once", "bisection %.3g GB/s, all-to-all %.3g GB/s, %.3g M messages/s",
                1e-9 * hc_json_get(figures, "bisection_bandwidth"),
                1e-9 * hc_json_get(figures, "all_to_all_bandwidth"),
                1e-6 * hc_json_get(figures, "message_rate"));
    hc_show(figures, "latency",
            "{latency:time}; 99th percentile {tail_latency:time}, or {loaded_tail_latency:time} "
            "under load");
    print_detectable(figures, "a 99th percentile");
}

static void print_baseline(const json_t *figures) {
    const size_t left_out = json_array_size(json_object_get(figures, "left_out"));
    hc_show(figures, "compared",
            "%zu host(s); the limit is {limits/cell_steps_per_second:.3g} times as long for the "
            "patch, and {limits/bandwidth:.3g} for links",
            json_array_size(json_object_get(figures, "hosts")));
    if (left_out > 0)
        hc_show(figures, "left out", "%zu new or with other ranks, such as {left_out/0}", left_out);
}

static void print_ranks(const json_t *figures) {
    print_rate(figures, "patch", "cell_steps_per_second", 1e6, "M cell-steps/s");
    print_rate(figures, "memory", "memory_bandwidth", 1e9, "GB/s");
    print_rate(figures, "to device", "to_device", 1e9, "GB/s");
    print_rate(figures, "from device", "from_device", 1e9, "GB/s");
    if (hc_json_get(figures, "judged") > 1)
        print_detectable(figures, "a rank");
    else
        hc_say_item("can detect", "no slow rank, with no others to compare");
}

static void print_adapters(const json_t *figures) {
    HC_EACH_ITEM (adapter, n, figures, "adapters")
        if (n < LISTED)
            hc_show(adapter, "adapter", "{name} of rank {rank}: %s%s%s",
                    hc_json_is(adapter, "up") ? "up" : "down",
                    hc_json_get(adapter, "gbit_per_second") > 0 ? ", {gbit_per_second:g} Gbit/s"
                                                                : "",
                    hc_json_get(adapter, "pcie_width") > 0
                        ? ", PCIe x{pcie_width:g} at {pcie_speed:g} GT/s"
                        : "");
}

// The smallest size gives the latency, and the others a bandwidth each.
static void print_links(const json_t *figures) {
    const json_t *sizes = json_object_get(figures, "sizes");
    hc_say("  typical pair       latency");
    for (size_t n = 1; n < json_array_size(sizes); n++)
        hc_show(sizes, NULL, " {%zu:8bytes}", n);
    hc_say(" (GB/s)\n");
    HC_EACH_ITEM (pair, row, figures, "typical") {
        hc_show(pair, NULL, "  %-8s {path:-7} {seconds/0:9time}",
                hc_json_is(pair, "off_node") ? "off node" : "on node");
        HC_EACH_ITEM (time, n, pair, "seconds")
            if (n > 0)
                hc_say(" %8.3g", 1e-9 * json_number_value(json_array_get(sizes, n)) /
                                     json_number_value(time));
        hc_say("\n");
    }
    HC_EACH_ITEM (pair, row, figures, "typical")
        if (hc_json_says(pair, "path", "host"))
            print_detectable(pair,
                             hc_json_is(pair, "off_node") ? "a pair off node" : "a pair on node");
}

static void print_overlap(const json_t *figures) {
    hc_show(figures, "exchange",
            "{bytes:bytes} in {seconds:time}; work hides %.0f%% of it, or %.0f%% with polling",
            100 * hc_json_get(figures, "hidden"), 100 * hc_json_get(figures, "hidden_polled"));
}

static double time_ratio(const json_t *figures, const char *policy, const char *other) {
    return hc_json_get(json_object_get(figures, policy), "seconds") /
           hc_json_get(json_object_get(figures, other), "seconds");
}

static void print_registration(const json_t *figures) {
    hc_show(figures, "first use", "{first_use:time} for {bytes:bytes}, and {later_use:time} later");
    hc_say_item("buffers", "fresh ones take %.2f times as long as those of one hunk",
                time_ratio(figures, "fresh", "one_hunk"));
    hc_say_item("defragment", "on takes %.2f times as long as off",
                time_ratio(figures, "defragment_on", "defragment_off"));
}

static void print_collectives(const json_t *figures) {
    hc_show(figures, "start-up", "{start_up:time} for MPI, on the slowest rank");
    if (!json_object_get(figures, "reduction"))
        return;
    hc_show(figures, "reduction", "{reduction:time}");
    hc_show(figures, "gather",
            "{gather:time} plain, {gather_barrier:time} with a barrier, {gather_broadcast:time} "
            "with a broadcast");
}

static void print_gpu_aware(const json_t *figures) {
    for (hc_halo_path path = HC_PATH_STAGED; path <= HC_PATH_DIRECT; path++) {
        const char *name = hc_halo_path_name(path);
        if (json_object_get(figures, name))
            hc_show(figures, name, "latency {%s/latency:time}, and %.3g GB/s at {bytes:bytes}",
                    name, 1e-9 * hc_json_get(json_object_get(figures, name), "bandwidth"));
    }
}

static void print_methods(const json_t *figures) {
    const json_t *races = json_object_get(figures, "races");
    hc_say("  %-20s", "a step's exchanges");
    HC_EACH_ITEM (race, column, figures, "races")
        hc_show(race, NULL, " {subdomain/0:8} x {subdomain/1:4} x {subdomain/2}");
    hc_say("\n");
    HC_EACH_ITEM (entrant, row, json_array_get(races, 0), "times") {
        hc_show(entrant, NULL, "  {method:-11} {path:-8}");
        for (size_t column = 0; column < json_array_size(races); column++)
            hc_show(races, NULL, " {%zu/times/%zu/seconds:20time}", column, row);
        hc_say("\n");
    }
    HC_EACH_ITEM (entrant, n, figures, "left_out")
        hc_show(entrant, "left out", "{method}, {path}: {reason}");
}

// The parts of each probe's figures, each with the field that says it is there.
static const struct {
    const char *probe, *field;
    void (*print)(const json_t *figures);
} parts[] = {
    {"placement", "ranks", print_placement},
    {"ranks", "ranks", print_ranks},
    {"ranks", "sensors", print_sensors},
    {"memory", "host", print_memory},
    {"memory", "sensors", print_sensors},
    {"noise", "cores", print_noise},
    {"network", "latency", print_network},
    {"network", "sensors", print_sensors},
    {"baseline", "limits", print_baseline},
    {"links", "adapters", print_adapters},
    {"links", "sizes", print_links},
    {"overlap", "hidden", print_overlap},
    {"registration", "first_use", print_registration},
    {"collectives", "start_up", print_collectives},
    {"gpu_aware", "bytes", print_gpu_aware},
    {"methods", "races", print_methods},
};

void hc_print_probe(const json_t *tree, const char *probe) {
    const json_t *figures = json_object_get(json_object_get(tree, "probes"), probe);
    for (size_t n = 0; n < sizeof parts / sizeof *parts; n++)
        if (strcmp(parts[n].probe, probe) == 0 && json_object_get(figures, parts[n].field))
            parts[n].print(figures);
    HC_EACH_ITEM (advice, n, tree, "advice")
        if (hc_json_says(advice, "probe", probe))
            hc_show(advice, "advice", "{text}");
    if (json_object_get(figures, "not_run"))
        hc_show(figures, "not run", "{not_run}");
}

static void print_drain(const json_t *drain) {
    const size_t count = json_array_size(drain);
    char hosts[LISTED_HOSTS * (HC_HOST_SIZE + 1) + 1] = "";
    for (size_t n = 0; n < count && n < LISTED_HOSTS; n++)
        hc_append(hosts, sizeof hosts, " %s", json_string_value(json_array_get(drain, n)));
    hc_say("Hosts to drain: %zu\n", count);
    if (count > 0)
        hc_say_item("drain", "%s%s", hosts + 1, count > LISTED_HOSTS ? " and more" : "");
}

// A bad node makes suspects of all its ranks, so a long list shows only the first of each node.
void hc_print_diagnosed_suspects(const json_t *tree) {
    const size_t count = json_array_size(json_object_get(tree, "suspects"));
    size_t listed = 0;
    char hosts[LISTED_HOSTS * (HC_HOST_SIZE + 1) + 1] = "";
    json_t *seen = json_object();
    hc_say("Suspects: %zu\n", count);
    HC_EACH_ITEM (suspect, row, tree, "suspects") {
        const char *host = hc_json_get_text(suspect, "host");
        const bool new_host = !json_object_get(seen, host);
        if (count <= LISTED_SUSPECTS || (new_host && listed < LISTED_SUSPECTS)) {
            listed++;
            HC_EACH_ITEM (finding, n, suspect, "findings")
                if (n < LISTED_FINDINGS)
                    hc_say_item(n == 0 ? rank_label(suspect).text : "", "on %s: %s. Try: %s.", host,
                                hc_json_get_text(finding, "reason"),
                                hc_json_get_text(finding, "remedy"));
        }
        if (new_host && json_object_size(seen) < LISTED_HOSTS)
            hc_append(hosts, sizeof hosts, " %s", host);
        json_object_set_new(seen, host, json_true());
    }
    const size_t nodes = json_object_size(seen);
    if (listed < count)
        hc_say_item("in all",
                    "%zu ranks on %zu node%s:%s%s. With report.file, all are listed there.", count,
                    nodes, nodes == 1 ? "" : "s", hosts, nodes > LISTED_HOSTS ? " and more" : "");
    json_decref(seen);
    HC_EACH_ITEM (fault, n, tree, "unexplained")
        hc_show(fault, "unexplained", "{text}");
    print_drain(json_object_get(tree, "drain"));
}
