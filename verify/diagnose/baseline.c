// The baseline probe: holds each host to its own figures in an earlier report. It measures nothing.
#include "verify/diagnose/speeds.h"

#include <math.h>
#include <stdlib.h>

// Memory and links vary more from day to day than a run can see within itself.
static const double LEAST_LIMITS[HC_HOST_TAIL] = {1.05, 1.3, 1.5, 2};

typedef struct {
    hc_diagnosis *d;
    const json_t *reports[2]; // the baseline, and this run's so far
    json_t *hosts[2];
    double limit[HC_HOST_TAIL];
} comparison;

static double detectable(const json_t *report, hc_host_figure figure) {
    const json_t *probes = json_object_get(report, "probes");
    const json_t *of_ranks =
        json_object_get(json_object_get(probes, "ranks"), "detectable_slowdown");
    if (figure < HC_HOST_BANDWIDTH) // null if threads that share cores made every speed uncertain
        return json_is_null(of_ranks) ? 2 : fmax(1, json_number_value(of_ranks));
    double most = 1;
    HC_EACH_ITEM (pair, n, json_object_get(probes, "links"), "typical")
        if (hc_json_is(pair, "off_node"))
            most = fmax(most, hc_json_get(pair, "detectable_slowdown"));
    return most;
}

// The noise of both runs counts.
static double limit_for(const comparison *c, hc_host_figure figure) {
    const hc_diagnose_settings *settings = c->d->settings;
    const double given = figure < HC_HOST_BANDWIDTH ? settings->slowdown : settings->link_slowdown;
    const double noise =
        exp(hypot(log(detectable(c->reports[0], figure)), log(detectable(c->reports[1], figure))));
    const double room = figure == HC_HOST_LATENCY ? 2 : 1;
    const double crowding = c->d->census->crowded && figure > HC_HOST_SPEED ? 2 : 1;
    return crowding * (given > 0 ? room * given : fmax(noise, LEAST_LIMITS[figure]));
}

static hc_host_change change_of(const comparison *c, const char *name, hc_host_figure figure) {
    const json_t *const host[2] = {json_object_get(c->hosts[0], name),
                                   json_object_get(c->hosts[1], name)};
    if (!hc_is_same_host(host[0], host[1]))
        return (hc_host_change){.slowdown = NAN};
    return hc_host_change_of(figure, c->reports, host);
}

static void judge_own_work(const comparison *c, hc_host_figure figure) {
    hc_diagnosis *d = c->d;
    const bool of_patch = figure == HC_HOST_SPEED;
    const double scale = of_patch ? 1e-6 : 1e-9;
    int slower = 0;
    const char *name;
    json_t *host;
    json_object_foreach (c->hosts[1], name, host)
        if (change_of(c, name, figure).slowdown > c->limit[figure])
            slower += (int)hc_json_get(host, "ranks");
    json_object_foreach (c->hosts[1], name, host) {
        const hc_host_change change = change_of(c, name, figure);
        const int rank = (int)hc_json_get(host, "rank");
        if (!(change.slowdown > c->limit[figure]))
            continue;
        hc_suspect(d, rank, -1, "see with `halocline compare` what has changed",
                   "slower than in the baseline: %s at %.3g %s, where this host had %.3g",
                   of_patch ? "the patch" : "the triad", scale * change.value[1],
                   of_patch ? "M cell-steps/s" : "GB/s", scale * change.value[0]);
        if (hc_is_host_specific(slower, d->ranks) && hc_speed_can_be_judged(&d->census->rank[rank]))
            hc_drain(d, rank);
    }
}

// A link that the baseline did not measure is held to the slower of its two hosts.
static hc_host_change change_of_link(const comparison *c, const char *const names[2],
                                     hc_host_figure figure) {
    const json_t *link[2];
    for (int n = 0; n < 2; n++)
        link[n] = json_object_get(json_object_get(json_object_get(c->hosts[n], names[0]), "links"),
                                  names[1]);
    hc_host_change change[2];
    for (int end = 0; end < 2; end++) {
        const json_t *host = json_object_get(c->hosts[0], names[end]);
        if (!hc_is_same_host(host, json_object_get(c->hosts[1], names[end])))
            return (hc_host_change){.slowdown = NAN};
        change[end] = hc_host_change_of(figure, c->reports,
                                        (const json_t *[]){link[0] ? link[0] : host, link[1]});
    }
    return change[change[1].slowdown < change[0].slowdown];
}

// A link has two ends, so the verdict decides who is to blame, as for any slow pair.
static void judge_links(const comparison *c) {
    const hc_rank_info *ranks = c->d->census->rank;
    for (hc_pair *pair = c->d->pairs; pair < c->d->pairs + c->d->pair_count; pair++) {
        const char *const names[2] = {ranks[pair->end[0]].host, ranks[pair->end[1]].host};
        if (pair->load == 0)
            continue;
        const hc_host_change rate = change_of_link(c, names, HC_HOST_BANDWIDTH);
        const hc_host_change time = change_of_link(c, names, HC_HOST_LATENCY);
        if (rate.slowdown > c->limit[HC_HOST_BANDWIDTH])
            hc_slow_pair(c->d, pair, "%.3g GB/s at %s, where the baseline has %.3g",
                         1e-9 * rate.value[1], hc_bytes_text(rate.bytes).text,
                         1e-9 * rate.value[0]);
        else if (time.slowdown > c->limit[HC_HOST_LATENCY])
            hc_slow_pair(c->d, pair, "latency %s at 8 B, where the baseline has %s",
                         hc_seconds_text(time.value[1]).text, hc_seconds_text(time.value[0]).text);
    }
}

// Returns how many hosts have a figure in both reports.
static int record_figures(comparison *c) {
    int compared = 0;
    const char *name;
    json_t *host, *limits = json_object();
    for (hc_host_figure figure = 0; figure < HC_HOST_TAIL; figure++) {
        c->limit[figure] = limit_for(c, figure);
        hc_json_add(limits, "{sf}", hc_host_figure_names[figure], c->limit[figure]);
    }
    hc_json_add(c->d->figures, "{so s[] s[]}", "limits", limits, "hosts", "left_out");
    json_object_foreach (c->hosts[1], name, host) {
        json_t *slowdowns = json_object();
        for (hc_host_figure figure = 0; figure < HC_HOST_TAIL; figure++) {
            const double slowdown = change_of(c, name, figure).slowdown;
            if (!isnan(slowdown))
                hc_json_add(slowdowns, "{sf}", hc_host_figure_names[figure], slowdown);
        }
        if (json_object_size(slowdowns) > 0)
            hc_json_append(c->d->figures, "hosts", "{ss sO}", "host", name, "slowdowns", slowdowns);
        else
            hc_json_append(c->d->figures, "left_out", "s", name);
        compared += json_object_size(slowdowns) > 0;
        json_decref(slowdowns);
    }
    return compared;
}

const char *hc_probe_baseline(hc_diagnosis *d) {
    if (!*d->settings->baseline)
        return "diagnose.baseline names no report";
    if (d->rank > 0)
        return NULL;
    comparison c = {d,
                    {d->baseline, d->results->tree},
                    {hc_host_figures(d->baseline), hc_host_figures(d->results->tree)}};
    const int compared = record_figures(&c);
    judge_own_work(&c, HC_HOST_SPEED);
    judge_own_work(&c, HC_HOST_MEMORY);
    judge_links(&c);
    json_decref(c.hosts[0]);
    json_decref(c.hosts[1]);
    if (compared == 0)
        hc_advise(d, "Nothing was held to diagnose.baseline. Use a report of these hosts.");
    return compared > 0 ? NULL : "no host has a figure in both runs, with as many ranks";
}
