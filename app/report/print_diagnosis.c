// Prints the part of the tree of results that `halocline diagnose` fills.
#include "app/report/report.h"

#include <string.h>

enum { LISTED = 4, LISTED_SUSPECTS = 6, LISTED_FINDINGS = 2, LISTED_HOSTS = 12 };

#define NUMBER hc_json_get
#define TEXT hc_json_get_text

static hc_label rank_label(const json_t *object) {
    hc_label label = {""};
    hc_append(label.text, sizeof label.text, "rank %.0f", NUMBER(object, "rank"));
    return label;
}

static void print_placement(const json_t *figures) {
    const json_t *r;
    HC_EACH_ITEM (r, figures, "ranks") {
        char gpu[64] = "";
        if (NUMBER(r, "gpu") >= 0)
            hc_append(gpu, sizeof gpu, ", GPU %.0f at %s", NUMBER(r, "gpu"), TEXT(r, "bus_id"));
        if (r_index < LISTED)
            hc_say_item(rank_label(r).text, "%s, cores %s, NUMA node %.0f%s", TEXT(r, "host"),
                        TEXT(r, "cores"), NUMBER(r, "numa"), gpu);
    }
}

static void print_rate(const json_t *figures, const char *label, const char *field, double scale,
                       const char *unit) {
    const json_t *r, *slowest = NULL;
    HC_EACH_ITEM (r, figures, "ranks")
        if (!slowest || NUMBER(r, field) < NUMBER(slowest, field))
            slowest = r;
    if (json_object_get(figures, field))
        hc_say_item(label, "%.3g %s a rank; the least is %.3g, on rank %.0f",
                    NUMBER(figures, field) / scale, unit, NUMBER(slowest, field) / scale,
                    NUMBER(slowest, "rank"));
}

static void print_ranks(const json_t *figures) {
    print_rate(figures, "patch", "cell_steps_per_second", 1e6, "M cell-steps/s");
    print_rate(figures, "memory", "memory_bandwidth", 1e9, "GB/s");
    print_rate(figures, "to device", "to_device", 1e9, "GB/s");
    print_rate(figures, "from device", "from_device", 1e9, "GB/s");
}

static void print_adapter(const json_t *a) {
    char link[80] = "";
    if (NUMBER(a, "gbit_per_second") > 0)
        hc_append(link, sizeof link, ", %g Gbit/s", NUMBER(a, "gbit_per_second"));
    if (NUMBER(a, "pcie_width") > 0)
        hc_append(link, sizeof link, ", PCIe x%g at %g GT/s", NUMBER(a, "pcie_width"),
                  NUMBER(a, "pcie_speed"));
    hc_say_item("adapter", "%s of rank %.0f: %s%s", TEXT(a, "name"), NUMBER(a, "rank"),
                json_is_true(json_object_get(a, "up")) ? "up" : "down", link);
}

// The smallest size gives the latency, and the others a bandwidth each.
static void print_links(const json_t *figures) {
    const json_t *adapter, *size, *pair, *time, *sizes = json_object_get(figures, "sizes");
    HC_EACH_ITEM (adapter, figures, "adapters")
        if (adapter_index < LISTED)
            print_adapter(adapter);
    if (!sizes)
        return;
    hc_say("  %-16s %9s", "typical pair", "latency");
    HC_EACH_ITEM (size, figures, "sizes")
        if (size_index > 0)
            hc_say(" %8s", hc_bytes_text(json_number_value(size)).text);
    hc_say(" (GB/s)\n");
    HC_EACH_ITEM (pair, figures, "typical") {
        hc_say("  %-8s %-7s",
               json_is_true(json_object_get(pair, "off_node")) ? "off node" : "on node",
               TEXT(pair, "path"));
        HC_EACH_ITEM (time, pair, "seconds")
            if (time_index == 0)
                hc_say(" %9s", hc_seconds_text(json_number_value(time)).text);
            else
                hc_say(" %8.3g", 1e-9 * json_number_value(json_array_get(sizes, time_index)) /
                                     json_number_value(time));
        hc_say("\n");
    }
}

static void print_overlap(const json_t *figures) {
    if (json_object_get(figures, "hidden"))
        hc_say_item("exchange", "%s in %s; work hides %.0f%% of it, or %.0f%% with polling",
                    HC_BYTES(figures, "bytes"), HC_SECONDS(figures, "seconds"),
                    100 * NUMBER(figures, "hidden"), 100 * NUMBER(figures, "hidden_polled"));
}

static double time_ratio(const json_t *figures, const char *policy, const char *other) {
    return NUMBER(json_object_get(figures, policy), "seconds") /
           NUMBER(json_object_get(figures, other), "seconds");
}

static void print_registration(const json_t *figures) {
    if (!json_object_get(figures, "first_use"))
        return;
    hc_say_item("first use", "%s for %s, and %s later", HC_SECONDS(figures, "first_use"),
                HC_BYTES(figures, "bytes"), HC_SECONDS(figures, "later_use"));
    hc_say_item("buffers", "fresh ones take %.2f times as long as those of one hunk",
                time_ratio(figures, "fresh", "one_hunk"));
    hc_say_item("defragment", "on takes %.2f times as long as off",
                time_ratio(figures, "defragment_on", "defragment_off"));
}

static void print_collectives(const json_t *figures) {
    hc_say_item("start-up", "%s for MPI, on the slowest rank", HC_SECONDS(figures, "start_up"));
    if (!json_object_get(figures, "reduction"))
        return;
    hc_say_item("reduction", "%s", HC_SECONDS(figures, "reduction"));
    hc_say_item("gather", "%s plain, %s with a barrier, %s with an empty broadcast",
                HC_SECONDS(figures, "gather"), HC_SECONDS(figures, "gather_barrier"),
                HC_SECONDS(figures, "gather_broadcast"));
}

static void print_gpu_aware(const json_t *figures) {
    for (hc_halo_path path = HC_PATH_STAGED; path <= HC_PATH_DIRECT; path++) {
        const json_t *measured = json_object_get(figures, hc_halo_path_name(path));
        if (measured)
            hc_say_item(hc_halo_path_name(path), "latency %s, and %.3g GB/s at %s",
                        HC_SECONDS(measured, "latency"), 1e-9 * NUMBER(measured, "bandwidth"),
                        HC_BYTES(figures, "bytes"));
    }
}

void hc_print_probe(const json_t *tree, const char *probe) {
    static const struct {
        const char *probe;
        void (*print)(const json_t *figures);
    } printers[] = {{"placement", print_placement},
                    {"ranks", print_ranks},
                    {"links", print_links},
                    {"overlap", print_overlap},
                    {"registration", print_registration},
                    {"collectives", print_collectives},
                    {"gpu_aware", print_gpu_aware}};
    const json_t *figures = json_object_get(json_object_get(tree, "probes"), probe), *advice;
    for (size_t n = 0; n < sizeof printers / sizeof *printers; n++)
        if (strcmp(printers[n].probe, probe) == 0)
            printers[n].print(figures);
    HC_EACH_ITEM (advice, tree, "advice")
        if (strcmp(TEXT(advice, "probe"), probe) == 0)
            hc_say_item("advice", "%s", TEXT(advice, "text"));
    if (*TEXT(figures, "not_run"))
        hc_say_item("not run", "%s", TEXT(figures, "not_run"));
}

// A bad node makes suspects of all its ranks, so a long list shows only the first of each node.
void hc_print_diagnosed_suspects(const json_t *tree) {
    const size_t count = json_array_size(json_object_get(tree, "suspects"));
    size_t listed = 0;
    char hosts[LISTED_HOSTS * (HC_HOST_SIZE + 1) + 1] = "";
    json_t *seen = json_object();
    const json_t *suspect, *finding;
    hc_say("Suspects: %zu\n", count);
    HC_EACH_ITEM (suspect, tree, "suspects") {
        const char *host = TEXT(suspect, "host");
        const bool new_host = !json_object_get(seen, host);
        if (count <= LISTED_SUSPECTS || (new_host && listed < LISTED_SUSPECTS)) {
            listed++;
            HC_EACH_ITEM (finding, suspect, "findings")
                if (finding_index < LISTED_FINDINGS)
                    hc_say_item(finding_index == 0 ? rank_label(suspect).text : "",
                                "on %s: %s. Try: %s.", host, TEXT(finding, "reason"),
                                TEXT(finding, "remedy"));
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
}
