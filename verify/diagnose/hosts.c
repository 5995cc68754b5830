// Sums a report of `diagnose` up for each host. It reads only fields that released reports have
// too, where it can, so that an old report serves as a baseline.
#include "verify/diagnose/hosts.h"

#include "verify/statistics.h"

#include <math.h>
#include <stdlib.h>

static const json_t *probe_of(const json_t *report, const char *name) {
    return json_object_get(json_object_get(report, "probes"), name);
}

// The member for a rank's host, or NULL if the report does not name that.
static json_t *host_of(json_t *hosts, const json_t *report, const json_t *rank) {
    const size_t n = json_is_integer(rank) ? (size_t)json_integer_value(rank) : SIZE_MAX;
    const json_t *placed =
        json_array_get(json_object_get(probe_of(report, "placement"), "ranks"), n);
    const json_t *listed = json_array_get(json_object_get(report, "hosts"), n);
    const char *name = json_string_value(listed ? listed : json_object_get(placed, "host"));
    if (name && !json_object_get(hosts, name))
        json_object_set_new(hosts, name,
                            json_pack("{sO*}", "versions", json_object_get(placed, "versions")));
    return name ? json_object_get(hosts, name) : NULL;
}

// Collects values in a list that will give way to their median.
static void collect(json_t *host, const char *field, const json_t *value) {
    if (host && json_number_value(value) > 0)
        hc_json_append(host, field, "f", json_number_value(value));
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

static void collect_ranks(json_t *hosts, const json_t *report) {
    const json_t *named = json_object_get(report, "hosts");
    if (!named)
        named = json_object_get(probe_of(report, "placement"), "ranks");
    for (size_t n = 0; n < json_array_size(named); n++) {
        json_t *rank = json_integer((json_int_t)n), *host = host_of(hosts, report, rank);
        if (host)
            hc_json_add(host, "{si}", "ranks", (int)hc_json_get(host, "ranks") + 1);
        json_decref(rank);
    }
    HC_EACH_ITEM (rank, n, probe_of(report, "ranks"), "ranks") {
        json_t *host = host_of(hosts, report, json_object_get(rank, "rank"));
        const double speed = hc_json_get(rank, "cell_steps_per_second");
        const double least = hc_json_get(host, "cell_steps_per_second");
        if (host && speed > 0 && (least == 0 || speed < least))
            hc_json_add(host, "{sf sO}", "cell_steps_per_second", speed, "rank",
                        json_object_get(rank, "rank"));
        collect(host, "memory_bandwidth", json_object_get(rank, "memory_bandwidth"));
    }
}

static void collect_sizes(json_t *host, const json_t *pair) {
    HC_EACH_ITEM (seconds, size, pair, "seconds") {
        if (json_array_size(json_object_get(host, "link_seconds")) == size)
            hc_json_append(host, "link_seconds", "[]");
        json_array_append(json_array_get(json_object_get(host, "link_seconds"), size),
                          (json_t *)seconds);
    }
}

static void collect_pairs(json_t *hosts, const json_t *report, const char *probe) {
    HC_EACH_ITEM (pair, n, probe_of(report, probe), "pairs")
        HC_EACH_ITEM (rank, side, pair, "ranks") {
            json_t *host = hc_json_is(pair, "off_node") ? host_of(hosts, report, rank) : NULL;
            if (host && hc_json_says(pair, "path", "host"))
                collect_sizes(host, pair);
            collect(host, "tail_latency", json_object_get(pair, "tail_latency"));
        }
}

// Slow pairs stop short of the largest sizes. A size that some lack would flatter the host.
static void take_medians(json_t *host) {
    for (const char *const *field = (const char *const[]){"memory_bandwidth", "tail_latency", NULL};
         *field; field++)
        if (json_object_get(host, *field))
            json_object_set_new(host, *field, median_of(json_object_get(host, *field)));
    json_t *sizes = json_object_get(host, "link_seconds"), *medians = json_array();
    const size_t pairs = json_array_size(json_array_get(sizes, 0));
    for (size_t n = 0; n < json_array_size(sizes); n++)
        if (2 * json_array_size(json_array_get(sizes, n)) >= pairs)
            json_array_append_new(medians, median_of(json_array_get(sizes, n)));
    json_object_set_new(host, "link_seconds", medians);
}

json_t *hc_host_figures(const json_t *report) {
    json_t *hosts = json_object(), *host;
    const char *name;
    collect_ranks(hosts, report);
    collect_pairs(hosts, report, "links");
    collect_pairs(hosts, report, "network");
    json_object_foreach (hosts, name, host)
        take_medians(host);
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
