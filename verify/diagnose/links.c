// The links probe: ping-pong with messages of growing size, between the pairs of the survey.
#include "verify/diagnose/survey.h"

#include <math.h>

enum { SIZES = HC_MEASURES };

static const int sizes[SIZES] = {8, 512, 8 << 10, 64 << 10, 1 << 20, 4 << 20};
static const double LONGEST_SAMPLE = 0.03; // s

// A slow link stops at the size that would outlast its time. Messages under 64 KiB say little of
// its rate, so it gets more time to reach that.
static void sample_pair(hc_channel *channel, double seconds, hc_pair_sample *sample) {
    const double *busy = sample->judged;
    for (int n = 0; n < SIZES; n++) {
        const double transfer = n < 2 ? 0 : (busy[n - 1] - busy[0]) / sizes[n - 1] * sizes[n];
        if (4 * transfer > (sizes[n] <= 64 << 10 ? fmax(seconds, 0.25) : seconds))
            break;
        hc_channel_open(channel, sizes[n]);
        const hc_one_way_time time =
            hc_ping_pong_for(channel, fmin(seconds / (2 * SIZES), LONGEST_SAMPLE));
        sample->corrupted |= !hc_channel_close(channel);
        sample->judged[n] = time.busy;
        sample->shown[n] = time.wall;
    }
}

// The largest that most passes reached.
static int largest_size(const hc_pair_record *record) {
    int n = SIZES - 1;
    while (n > 0 && 2 * record->judged[n].samples <= record->judged[0].samples)
        n--;
    return n;
}

// Sockets and switches make healthy latencies differ, as do sockets the bandwidths within a node,
// and shared cores both. So each of those gets more room.
static hc_pair_rule rule_for(const hc_diagnosis *d, int size, bool off_node,
                             const hc_pair_record *record) {
    const hc_diagnose_settings *settings = d->settings;
    const bool crowded = d->census->crowded;
    const double room = (size == 0 || !off_node ? 2 : 1) * (crowded ? 2 : 1);
    return (hc_pair_rule){.rule = {.margin = room * (off_node && !crowded ? 1.2 : 1.7),
                                   .slack = crowded ? 100e-6 : 5e-6,
                                   .spread = 0.1,
                                   .of_pairs = true,
                                   .given = room * settings->link_slowdown},
                          .skip = size > 0 && size != largest_size(record),
                          .ceiling = size == 0 ? settings->max_latency
                                               : sizes[size] / settings->min_bandwidth};
}

static hc_label rate_text(int size, double seconds) {
    hc_label label;
    snprintf(label.text, sizeof label.text, "%.3g GB/s", 1e-9 * sizes[size] / seconds);
    return size == 0 ? hc_seconds_text(seconds) : label;
}

static void report_slow(const hc_survey *s, hc_pair *pair, const hc_pair_result *result) {
    const hc_diagnose_settings *settings = s->d->settings;
    const int size = result->measure;
    const double seconds =
        (result->slowdown > 0 ? result->record->shown : result->record->least_shown)[size];
    char against[96];
    if (result->slowdown > 0)
        snprintf(against, sizeof against, "where %s is typical",
                 rate_text(size, s->healthy[pair->load > 0][size]).text);
    else
        snprintf(against, sizeof against, "where diagnose.%s is %s",
                 size == 0 ? "max_latency" : "min_bandwidth",
                 rate_text(size, size == 0 ? settings->max_latency
                                           : sizes[size] / settings->min_bandwidth)
                     .text);
    hc_slow_pair(s->d, pair, "%s%s at %s (%s path), %s", size == 0 ? "latency " : "",
                 rate_text(size, seconds).text, hc_bytes_text(sizes[size]).text,
                 hc_halo_path_name(s->path), against);
}

static void add_pair(const hc_survey *s, const hc_pair *pair, const hc_pair_result *result) {
    const float *mean = result->record->shown;
    const int top = largest_size(result->record);
    json_t *seconds = json_array(), *undisturbed = json_array();
    for (int n = 0; n <= top; n++) {
        json_array_append_new(seconds, hc_json_number(mean[n]));
        json_array_append_new(undisturbed,
                              json_real(fmin(1, result->record->judged[n].low / mean[n])));
    }
    hc_json_append(s->d->figures, "pairs", "{s[ii] ss sb so so so so sb}", "ranks", pair->end[0],
                   pair->end[1], "path", hc_halo_path_name(s->path), "off_node", pair->load > 0,
                   "latency", hc_json_number(mean[0]), "bandwidth",
                   hc_json_number(sizes[top] / (double)mean[top]), "seconds", seconds,
                   "undisturbed_share", undisturbed, "slow", result->rating == HC_SLOW);
}

// Adds the times of a typical pair within a node, or between two, if there is such a pair.
static void add_typical(const hc_survey *s, bool off_node) {
    json_t *seconds = json_array();
    double detectable = NAN;
    for (int n = 0; n < SIZES; n++) {
        const double typical = s->typical[off_node][n];
        if (!isnan(typical))
            json_array_append_new(seconds, json_real(typical));
        if (n > 0 && !isnan(s->detectable[off_node][n]))
            detectable = s->detectable[off_node][n];
    }
    if (json_array_size(seconds) > 0)
        hc_json_append(s->d->figures, "typical", "{ss sb sO so}", "path",
                       hc_halo_path_name(s->path), "off_node", off_node, "seconds", seconds,
                       "detectable_slowdown", hc_json_number(detectable));
    json_decref(seconds);
}

static void report(const hc_survey *s) {
    for (int n = 0; n < s->d->pair_count; n++) {
        add_pair(s, &s->d->pairs[n], &s->results[n]);
        if (s->results[n].rating == HC_SLOW)
            report_slow(s, &s->d->pairs[n], &s->results[n]);
    }
    for (int off_node = 0; off_node < 2; off_node++)
        add_typical(s, off_node);
}

const char *hc_probe_links(hc_diagnosis *d) {
    const bool inspected = hc_inspect_adapters(d);
    if (d->ranks == 1)
        return inspected ? NULL : "it needs two ranks";
    const int paths = d->domain->path == HC_PATH_HOST ? 1 : 2;
    hc_json_add(d->figures, "{si s[]}", "rounds", d->rounds, "pairs");
    for (int n = 0; n < SIZES; n++)
        hc_json_append(d->figures, "sizes", "i", sizes[n]);

    for (int n = 0; n < paths; n++) {
        hc_survey survey = {d,
                            n == 0 ? HC_PATH_HOST : d->domain->path,
                            d->seconds / paths,
                            SIZES,
                            sample_pair,
                            rule_for};
        hc_survey_run(&survey);
        if (survey.records)
            report(&survey);
        hc_survey_destroy(&survey);
    }
    return NULL;
}
