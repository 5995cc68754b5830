// The network probe: what all ranks can send at once, and the tails of each pair's latency. A link
// that loses packets is as fast as any other until it loses one, so only its tail shows it.
#include "verify/diagnose/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 8, LOAD = 256 << 10, LARGEST = 4 << 20, WINDOW = 64, LARGEST_GROUP = 256 };
enum { MEAN, TAIL, LOADED_TAIL, LOAD_TIME, MEASURES };

// The slack is for ranks with a core each, and for those without.
static const struct {
    const char *field, *words;
    double margin, slack[2];
} measures[MEASURES] = {
    {"latency", "a mean latency of %s at 8 B", 2.5, {5e-6, 200e-6}},
    {"tail_latency", "a 99th percentile of %s in its latency at 8 B", 3, {50e-6, 10e-3}},
    {"loaded_tail_latency",
     "a 99th percentile of %s in its latency at 8 B under load",
     3,
     {500e-6, 20e-3}},
    {"load_seconds", "%s for 256 KiB each way", 2.5, {20e-6, 1e-3}},
};

// A pause of one end may strike a round trip several times over.
static void take_tail(hc_trips *trips, int measure, hc_pair_sample *sample) {
    sample->shown[measure] = hc_quantile(trips->one_way, trips->count, 0.99);
    sample->judged[measure] = fmax(sample->shown[measure] - 2 * trips->longest_pause,
                                   hc_quantile(trips->one_way, trips->count, 0.5));
}

static void sample_pair(hc_channel *channel, double seconds, hc_pair_sample *sample) {
    hc_trips trips;
    hc_channel load = *channel;
    hc_channel_open(channel, SMALL);
    hc_channel_open(&load, LOAD);

    hc_time_trips(channel, NULL, 0.6 * seconds, &trips);
    take_tail(&trips, TAIL, sample);
    sample->shown[MEAN] = trips.whole.wall / 2;
    sample->judged[MEAN] = trips.whole.busy / 2;

    hc_time_trips(channel, &load, 0.3 * seconds, &trips);
    take_tail(&trips, LOADED_TAIL, sample);
    sample->shown[LOAD_TIME] = trips.whole.wall;
    sample->judged[LOAD_TIME] = trips.whole.busy;

    sample->corrupted = !hc_channel_close(&load);
    sample->corrupted |= !hc_channel_close(channel);
}

static hc_pair_rule rule_for(const hc_diagnosis *d, int measure, bool off_node,
                             const hc_pair_record *record) {
    (void)record;
    const bool crowded = d->census->crowded;
    const double room = (off_node ? 1 : 2) * (crowded ? 2 : 1);
    return (hc_pair_rule){.rule = {.margin = room * measures[measure].margin,
                                   .slack = measures[measure].slack[crowded],
                                   .spread = 0.1,
                                   .of_pairs = true,
                                   .given = 2 * room * d->settings->link_slowdown}};
}

static void report_pairs(const hc_survey *s) {
    hc_diagnosis *d = s->d;
    for (int n = 0; n < d->pair_count; n++) {
        hc_pair *pair = &d->pairs[n];
        const hc_pair_result *result = &s->results[n];
        json_t *row = json_pack("{s[ii] sb sb}", "ranks", pair->end[0], pair->end[1], "off_node",
                                pair->load > 0, "slow", result->rating == HC_SLOW);
        for (int measure = 0; measure < MEASURES; measure++)
            hc_json_add(row, "{sf}", measures[measure].field, result->record->shown[measure]);
        hc_json_append(d->figures, "pairs", "o", row);
        char figure[128];
        snprintf(figure, sizeof figure, measures[result->measure].words,
                 hc_seconds_text(result->record->shown[result->measure]).text);
        if (result->rating == HC_SLOW)
            hc_slow_pair(d, pair, "%s, where %s is typical", figure,
                         hc_seconds_text(s->healthy[pair->load > 0][result->measure]).text);
    }
    const bool off_node = hc_world_get()->nodes > 1;
    for (int measure = 0; measure < MEASURES; measure++)
        hc_figure(d, measures[measure].field, s->typical[off_node][measure]);
    hc_figure(d, "detectable_slowdown", s->detectable[off_node][TAIL]);
}

// Traffic of all ranks at once. Its messages grow from `bytes` to `largest` while there is time.
typedef struct traffic {
    void (*send)(struct traffic *t, int repeats);
    size_t bytes, largest;
    hc_channel channel; // to the other half of the job
    MPI_Comm group;     // of an all-to-all
    double seconds;     // for one exchange, on the slowest rank
    bool intact;
} traffic;

static void send_across(traffic *t, int repeats) {
    hc_channel_open(&t->channel, t->bytes);
    hc_channel_exchange(&t->channel);
    hc_barrier(MPI_COMM_WORLD);
    const double start = hc_now();
    for (int n = 0; n < repeats; n++)
        hc_channel_exchange(&t->channel);
    t->seconds = hc_worst(hc_now() - start) / repeats;
    t->intact &= hc_channel_close(&t->channel);
}

static void send_to_all(traffic *t, int repeats) {
    const size_t bytes = t->bytes * hc_size_of(t->group);
    char *out = hc_allocate(bytes, 2);
    memset(out, 1, bytes);
    hc_all_to_all(t->group, out, out + bytes, (int)t->bytes);
    hc_barrier(MPI_COMM_WORLD);
    const double start = hc_now();
    for (int n = 0; n < repeats; n++)
        hc_all_to_all(t->group, out, out + bytes, (int)t->bytes);
    t->seconds = hc_worst(hc_now() - start) / repeats;
    free(out);
}

// The messages grow first, and then their number.
static void time_traffic(traffic *t, double seconds) {
    const double start = hc_now();
    t->intact = true;
    for (int repeats = 1;;) {
        t->send(t, repeats);
        if (repeats >= 256 || hc_worst(hc_now() - start) > seconds / 4)
            return;
        if (4 * t->bytes <= t->largest)
            t->bytes *= 4;
        else
            repeats *= 4;
    }
}

// An all-to-all of the whole job would need a connection between every two ranks. So there are
// groups, each spread evenly over the job.
static void time_all_at_once(hc_diagnosis *d, double seconds) {
    const int senders = d->ranks / 2 * 2, groups = hc_pieces(d->ranks, LARGEST_GROUP);
    traffic across = {send_across, 16 << 10, LARGEST, hc_far_channel(d, d->domain->path)};
    traffic small = {send_across, SMALL, SMALL, across.channel};
    traffic all = {send_to_all, 256, LARGEST / hc_pieces(d->ranks, groups),
                   .group = hc_split(MPI_COMM_WORLD, d->rank % groups)};
    small.channel.window = WINDOW;
    time_traffic(&across, seconds / 3);
    time_traffic(&small, seconds / 3);
    time_traffic(&all, seconds / 3);
    const double messages = (double)hc_total_over(MPI_COMM_WORLD, hc_size_of(all.group) - 1);
    hc_json_add(d->figures, "{sf sI sf sf sI}", "bisection_bandwidth",
                senders * (double)across.bytes / across.seconds, "bisection_bytes",
                (json_int_t)across.bytes, "message_rate", senders * WINDOW / small.seconds,
                "all_to_all_bandwidth", messages * (double)all.bytes / all.seconds,
                "all_to_all_bytes", (json_int_t)all.bytes);
    hc_comm_free(&all.group);
    hc_suspect_corruption(d, across.intact && small.intact, "while all ranks were sending",
                          "check both adapters, their firmware and memory");
}

const char *hc_probe_network(hc_diagnosis *d) {
    if (d->ranks == 1)
        return "it needs two ranks";
    json_t *counters = hc_health_before(d, HC_ADAPTERS);
    hc_survey survey = {d, d->domain->path, 0.8 * d->seconds, MEASURES, sample_pair, rule_for};
    hc_survey_run(&survey);
    hc_json_add(d->figures, "{si}", "rounds", d->rounds);
    if (survey.records)
        report_pairs(&survey);
    hc_survey_destroy(&survey);
    time_all_at_once(d, 0.2 * d->seconds);
    hc_health_after(d, HC_ADAPTERS, counters);
    return NULL;
}
