// Puts times to the outline of a step:
//
//     step = compute + messages - hidden + reductions
#include "app/estimate/estimate.h"

#include <math.h>

enum {
    MOST_RANKS = 10000000,
    FAR = 4,               // a subdomain this many times larger or smaller than any gets a warning
    EAGER_BYTES = 64 << 10 // a usual limit for the messages that MPI sends without a handshake
};

static const char model_in_words[] =
    "A step takes compute + messages - hidden + reductions. Compute is the work of the largest "
    "subdomain, at the reports' cost for a cell. A round of messages takes one latency, plus the "
    "busiest node's bytes over the bandwidth. Large messages to several nodes add half a message "
    "of queueing. The kernel that runs meanwhile hides as much of a round as it lasts. A reduction "
    "takes one message for each doubling of the nodes. Messages within a node are free, and the "
    "network has no congestion and no noise.";

// Between two measured sizes, the cost is linear in the logarithm of the size. Beyond them it stays
// that of the nearest, since no report can tell where the next cache ends.
static double cost_at(const hc_samples *samples, hc_work_kind kind, double cells) {
    const hc_sample *below = samples->sample, *last = below + samples->count - 1;
    while (below < last && below[1].cells <= cells)
        below++;
    if (below == last || cells <= below->cells)
        return below->cost[kind];
    const double weight = log(cells / below->cells) / log(below[1].cells / below->cells);
    return (1 - weight) * below->cost[kind] + weight * below[1].cost[kind];
}

static double link_seconds(const hc_settings *settings, double bytes) {
    return bytes > 0 ? settings->estimate.latency + bytes / settings->estimate.bandwidth : 0;
}

// MPI starts a large message with a handshake. If the link is already carrying a message to or from
// another node, the handshake waits for the rest of that one, which on average is half of it.
static double round_seconds(const hc_settings *settings, hc_traffic traffic) {
    const double queued = traffic.largest > EAGER_BYTES ? traffic.largest / 2 : 0;
    return link_seconds(settings, traffic.link_bytes + queued);
}

static void add_rounds(json_t *estimate, const hc_settings *settings, const hc_outline *outline,
                       const double *cost) {
    double seconds = 0, hidden = 0, messages = 0, bytes = 0;
    hc_json_add(estimate, "{s[]}", "rounds");
    for (const hc_round *r = outline->round; r < outline->round + outline->rounds; r++) {
        const double each = round_seconds(settings, r->traffic);
        const double meanwhile = r->overlap.cells * cost[r->overlap.kind];
        const double each_hidden = settings->job.comm.overlap ? fmin(each, meanwhile) : 0;
        hc_json_append(
            estimate, "rounds", "{ss sI so so so}", "name", r->name, "times", (json_int_t)r->times,
            "link_bytes", json_integer((json_int_t)r->traffic.link_bytes), "seconds",
            hc_json_number(r->times * each), "hidden", hc_json_number(r->times * each_hidden));
        seconds += r->times * each;
        hidden += r->times * each_hidden;
        messages += r->times * r->traffic.messages;
        bytes += r->times * r->traffic.bytes;
    }
    hc_json_add(estimate, "{so so sI sI}", "messages", hc_json_number(seconds), "hidden",
                hc_json_number(hidden), "messages_per_step", (json_int_t)fmin(messages, 9e18),
                "bytes_per_step", (json_int_t)fmin(bytes, 9e18));
}

// Ranks first add within their node, and then the nodes add by recursive doubling.
static double reduction_seconds(const hc_settings *settings, const hc_outline *outline, int nodes) {
    if (outline->reductions == 0)
        return 0;
    const double bytes = (double)outline->sums * sizeof(hc_exact) / outline->reductions;
    return outline->reductions * ceil(log2(nodes)) * link_seconds(settings, bytes);
}

static void add_warnings(json_t *estimate, const hc_settings *settings, const hc_samples *samples,
                         double cells, int ranks) {
    const hc_sample *nearest = samples->sample, *end = nearest + samples->count;
    bool all_timed = true;
    for (const hc_sample *s = nearest; s < end; s++) {
        if (fabs(log(s->cells / cells)) < fabs(log(nearest->cells / cells)))
            nearest = s;
        all_timed &= s->kernels_timed;
    }
    const int per_node = hc_imin(ranks, settings->ranks_per_node);
    json_t *warnings = json_array();
    if (cells > FAR * nearest->cells || cells < nearest->cells / FAR)
        json_array_append_new(
            warnings, json_sprintf("a planned subdomain has %.3g times the cells of the nearest "
                                   "report's, so the cost of a cell may be far off; add a report "
                                   "with about %.0f cells a rank",
                                   cells / nearest->cells, cells));
    if (per_node > nearest->ranks_per_node && samples->backend == HC_BACKEND_CPU)
        json_array_append_new(
            warnings, json_sprintf("%d ranks will share a node's memory bandwidth, but the nearest "
                                   "report has %d on a node; give one of a full node",
                                   per_node, nearest->ranks_per_node));
    if (nearest->wet_share < 0.9 && settings->job.model.shape.active_cells &&
        !hc_holds_whole_copies(&settings->job.model, ranks))
        json_array_append_new(
            warnings, json_sprintf("the nearest report's rank is %.0f%% sea, so a subdomain "
                                   "without land may compute up to %.2f times as long",
                                   100 * nearest->wet_share, 1 / nearest->wet_share));
    if (!all_timed)
        json_array_append_new(
            warnings, json_string("a GPU's report without device.time_kernels=on has no times of "
                                  "kernels, so nothing is hidden, and all work follows the cells"));
    hc_json_add(estimate, "{so}", "warnings", warnings);
}

static bool check_keys(const hc_settings *settings, int ranks, hc_error *error) {
    const bool bandwidth = settings->estimate.bandwidth > 0;
    const bool latency = settings->estimate.latency >= 0;
    if (!*settings->estimate.from)
        return !(bandwidth || latency) ||
               hc_fail(error, HC_EXIT_INPUT,
                       "plan.bandwidth and plan.latency have no effect without plan.from; give "
                       "that the reports of small runs");
    if (ranks > MOST_RANKS)
        return hc_fail(error, HC_EXIT_INPUT, "plan.from takes at most %d ranks", MOST_RANKS);
    return ranks == 1 || (bandwidth && latency) ||
           hc_fail(error, HC_EXIT_INPUT,
                   "an estimate for %d ranks needs both plan.bandwidth and plan.latency, such as "
                   "plan.bandwidth=25GB/s plan.latency=2us",
                   ranks);
}

json_t *hc_estimate(const hc_settings *settings, const hc_partition *partition, hc_error *error) {
    const int ranks = partition->px * partition->py;
    hc_samples samples;
    if (!check_keys(settings, ranks, error))
        return NULL;
    if (!*settings->estimate.from)
        return json_object();
    if (!hc_samples_read(&samples, settings, error))
        return NULL;

    const hc_model_settings *model = &settings->job.model;
    hc_outline outline = {.settings = model,
                          .partition = partition,
                          .backend = samples.backend,
                          .ranks_per_node = settings->ranks_per_node,
                          .iterations = hc_has_substeps(model) ? 0 : samples.iterations};
    hc_model_outline(&outline);
    const double cells = outline.work[HC_OTHER_WORK];
    double cost[HC_WORK_KINDS], compute = 0;
    for (hc_work_kind kind = 0; kind < HC_WORK_KINDS; kind++) {
        cost[kind] = cost_at(&samples, kind, cells);
        compute += cost[kind] * outline.work[kind];
    }
    const double reductions =
        reduction_seconds(settings, &outline, hc_pieces(ranks, settings->ranks_per_node));

    json_t *estimate = json_object();
    hc_json_add(estimate, "{ss so so si si}", "model", model_in_words, "compute",
                hc_json_number(compute), "reductions", hc_json_number(reductions),
                "reductions_per_step", outline.reductions, "iterations", outline.iterations);
    add_rounds(estimate, settings, &outline, cost);
    add_warnings(estimate, settings, &samples, cells, ranks);
    const double step =
        compute + hc_json_get(estimate, "messages") + reductions - hc_json_get(estimate, "hidden");
    hc_json_add(estimate, "{so}", "cell_steps_per_second",
                hc_json_number((double)hc_cell_count(model) / step));
    return json_pack("{so so}", "estimated_seconds_per_step", hc_json_number(step), "estimate",
                     estimate);
}
