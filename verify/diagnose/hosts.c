// Sums a report of `diagnose` up for each host. It reads only fields that released reports have
// too, where it can, so that an old report serves as a baseline.
#include "verify/diagnose/hosts.h"

#include "verify/statistics.h"

#include <math.h>
#include <stdlib.h>

static const json_t *probe_of(const json_t *report, const char *name) {
    return json_object_get(json_object_get(report, "probes"), name);
}

static const json_t *placement_of(const json_t *report, size_t rank) {
    return json_array_get(json_object_get(probe_of(report, "placement"), "ranks"), rank);
}

// NULL if the report does not say.
static const char *host_of(const json_t *report, size_t rank) {
    const json_t *listed = json_array_get(json_object_get(report, "hosts"), rank);
    return json_string_value(listed ? listed : json_object_get(placement_of(report, rank), "host"));
}

static size_t rank_in(const json_t *number) {
    return json_is_integer(number) ? (size_t)json_integer_value(number) : SIZE_MAX;
}

// A share that an older report lacks counts as 1.
static double share_in(const json_t *share) {
    return json_number_value(share) > 0 ? json_number_value(share) : 1;
}

static json_t *median_of(const json_t *list) {
    const int count = (int)json_array_size(list);
    double *values = hc_allocate((size_t)count + 1, sizeof *values);
    for (int n = 0; n < count; n++)
        values[n] = json_number_value(json_array_get(list, n));
    json_t *median = hc_json_number(hc_quantile(values, count, 0.5));
    free(values);
    return median;
}

// Puts the median of a list in its place.
static void take_median(json_t *object, const char *field) {
    if (json_object_get(object, field))
        json_object_set_new(object, field, median_of(json_object_get(object, field)));
}

// A rank's speed is that for its time on a core. Its triad has no such measure.
static void collect_ranks(json_t *hosts, const json_t *report) {
    for (size_t rank = 0; host_of(report, rank); rank++) {
        json_t *host = hc_json_member(hosts, host_of(report, rank));
        hc_json_add(host, "{si sO*}", "ranks", (int)hc_json_get(host, "ranks") + 1, "versions",
                    json_object_get(placement_of(report, rank), "versions"));
    }
    HC_EACH_ITEM (rank, n, probe_of(report, "ranks"), "ranks") {
        const size_t number = rank_in(json_object_get(rank, "rank"));
        json_t *host = json_object_get(hosts, host_of(report, number));
        const double on_core = share_in(json_object_get(rank, "on_core"));
        const double speed = hc_json_get(rank, "cell_steps_per_second") / on_core;
        const double least = hc_json_get(host, "cell_steps_per_second");
        if (host && speed > 0 && (least == 0 || speed < least))
            hc_json_add(host, "{sf si}", "cell_steps_per_second", speed, "rank", (int)number);
        if (host && on_core >= HC_OWN_CORE && hc_json_get(rank, "memory_bandwidth") > 0)
            hc_json_append(host, "memory_bandwidth", "f", hc_json_get(rank, "memory_bandwidth"));
    }
}

// `link_seconds` has a list for each size, until take_link_medians.
static void collect_sizes(json_t *object, const json_t *seconds, const json_t *shares) {
    for (size_t size = 0; size < json_array_size(seconds); size++) {
        if (json_array_size(json_object_get(object, "link_seconds")) == size)
            hc_json_append(object, "link_seconds", "[]");
        json_array_append_new(json_array_get(json_object_get(object, "link_seconds"), size),
                              json_real(json_number_value(json_array_get(seconds, size)) *
                                        share_in(json_array_get(shares, size))));
    }
}

static void collect_pairs(json_t *hosts, const json_t *report, const char *probe) {
    HC_EACH_ITEM (pair, n, probe_of(report, probe), "pairs")
        for (int side = 0; hc_json_is(pair, "off_node") && side < 2; side++) {
            const json_t *ranks = json_object_get(pair, "ranks");
            json_t *host =
                json_object_get(hosts, host_of(report, rank_in(json_array_get(ranks, side))));
            const char *peer = host_of(report, rank_in(json_array_get(ranks, !side)));
            if (!host || !peer)
                continue;
            json_t *link = hc_json_member(hc_json_member(host, "links"), peer);
            if (hc_json_says(pair, "path", "host"))
                collect_sizes(link, json_object_get(pair, "seconds"),
                              json_object_get(pair, "undisturbed_share"));
            if (hc_json_get(pair, "tail_latency") > 0)
                hc_json_append(link, "tail_latency", "f", hc_json_get(pair, "tail_latency"));
        }
}

// Slow pairs stop short of the largest sizes. A size that most lack would flatter the host.
static void take_link_medians(json_t *object) {
    json_t *sizes = json_object_get(object, "link_seconds"), *medians = json_array();
    const size_t pairs = json_array_size(json_array_get(sizes, 0));
    for (size_t n = 0; n < json_array_size(sizes); n++)
        if (2 * json_array_size(json_array_get(sizes, n)) >= pairs)
            json_array_append_new(medians, median_of(json_array_get(sizes, n)));
    json_object_set_new(object, "link_seconds", medians);
    take_median(object, "tail_latency");
}

json_t *hc_host_figures(const json_t *report) {
    json_t *hosts = json_object(), *host, *link;
    const char *name, *peer;
    collect_ranks(hosts, report);
    collect_pairs(hosts, report, "links");
    collect_pairs(hosts, report, "network");
    json_object_foreach (hosts, name, host) {
        json_object_foreach (json_object_get(host, "links"), peer, link) {
            take_link_medians(link);
            collect_sizes(host, json_object_get(link, "link_seconds"), NULL);
            if (json_object_get(link, "tail_latency"))
                hc_json_append(host, "tail_latency", "O", json_object_get(link, "tail_latency"));
        }
        take_link_medians(host);
        take_median(host, "memory_bandwidth");
    }
    return hosts;
}

const char *const hc_host_figure_names[HC_HOST_FIGURES] = {
    "cell_steps_per_second", "memory_bandwidth", "bandwidth", "latency", "tail_latency"};

// The arrays of the triad grow with the budget, and caches may hold small ones.
static bool have_like_triads(const json_t *earlier, const json_t *later) {
    const double ratio = hc_json_get(probe_of(later, "ranks"), "triad_bytes") /
                         hc_json_get(probe_of(earlier, "ranks"), "triad_bytes");
    return ratio > 0.8 && ratio < 1.25;
}

hc_host_change hc_host_change_of(hc_host_figure figure, const json_t *const reports[2],
                                 const json_t *const host[2]) {
    const json_t *times[2] = {json_object_get(host[0], "link_seconds"),
                              json_object_get(host[1], "link_seconds")};
    const int shared = hc_imin((int)json_array_size(times[0]), (int)json_array_size(times[1]));
    const int size = figure == HC_HOST_BANDWIDTH ? hc_imax(shared - 1, 1) : 0;
    const json_t *sizes = json_object_get(probe_of(reports[1], "links"), "sizes");
    hc_host_change change = {.bytes = json_number_value(json_array_get(sizes, size))};
    for (int n = 0; n < 2; n++) {
        const double seconds = json_number_value(json_array_get(times[n], size));
        change.value[n] = figure == HC_HOST_BANDWIDTH ? change.bytes / seconds
                          : figure == HC_HOST_LATENCY
                              ? seconds
                              : hc_json_get(host[n], hc_host_figure_names[figure]);
    }
    const double ratio = change.value[1] / change.value[0];
    const bool known = isnormal(ratio) && ratio > 0 &&
                       (figure != HC_HOST_MEMORY || have_like_triads(reports[0], reports[1]));
    change.slowdown = !known ? NAN : figure < HC_HOST_LATENCY ? 1 / ratio : ratio;
    return change;
}
