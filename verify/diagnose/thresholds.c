// Judges the pairs of a survey, each against the threshold of its group. A group is the pairs
// within nodes, or those between nodes that share their adapters with equally many others.
#include "verify/diagnose/survey.h"

#include <math.h>
#include <stdlib.h>

// In a job on up to so many nodes, all pairs of a group may belong to one bad node.
enum { FEW_NODES = 8 };

typedef struct {
    int load;
    int64_t link; // the same for pairs that join the same two nodes, unless they are within one
    hc_pair_result *result;
} member;

typedef struct {
    const member *first, *end;
    hc_threshold threshold;
    int links;    // that have been measured
    bool checked; // its threshold rests on more than one link
} group;

static int by_group_and_link(const void *first, const void *second) {
    const member *a = first, *b = second;
    return a->load != b->load ? a->load - b->load : (a->link > b->link) - (a->link < b->link);
}

static member *list_members(const hc_survey *s) {
    const hc_diagnosis *d = s->d;
    member *members = hc_allocate((size_t)d->pair_count, sizeof *members);
    for (int n = 0; n < d->pair_count; n++) {
        const hc_pair *pair = &d->pairs[n];
        const int a = d->census->rank[pair->end[0]].node, b = d->census->rank[pair->end[1]].node;
        s->results[n] =
            (hc_pair_result){&s->records[(size_t)pair->end[0] * d->rounds + pair->round]};
        members[n] = (member){pair->load, a == b ? n : (int64_t)hc_imin(a, b) << 32 | hc_imax(a, b),
                              &s->results[n]};
    }
    qsort(members, (size_t)d->pair_count, sizeof *members, by_group_and_link);
    return members;
}

// Each link counts once. Two neighbouring nodes may have most of the pairs between them.
static void find_threshold(const hc_survey *s, group *g, int measure) {
    hc_timing *links = hc_allocate((size_t)(g->end - g->first), sizeof *links);
    g->links = 0;
    for (const member *first = g->first, *end = first; first < g->end; first = end) {
        int count = 0;
        for (; end < g->end && end->link == first->link; end++)
            if (end->result->record->judged[measure].samples > 0)
                links[g->links + count++] = end->result->record->judged[measure];
        if (count > 0)
            links[g->links] = hc_timing_of_all(links + g->links, count);
        g->links += count > 0;
    }
    const hc_rule rule = s->rule(s->d, measure, g->first->load > 0, g->first->result->record).rule;
    g->threshold = hc_threshold_of(links, g->links, rule);
    g->checked = g->links > 1;
    free(links);
}

// Sharing an adapter with twice as many others should take about twice as long at most. So another
// group sets a looser limit, which holds even if this one has no healthy pair.
static void borrow_thresholds(group *groups, int count) {
    hc_threshold own[count];
    for (int n = 0; n < count; n++)
        own[n] = groups[n].threshold;
    for (group *g = groups; g < groups + count; g++)
        for (int n = 0; g->first->load > 0 && n < count; n++) {
            const int load = groups[n].first->load;
            if (load == 0 || &groups[n] == g || groups[n].links == 0)
                continue;
            const double scale = 1.5 * fmax(1, (double)g->first->load / load);
            g->checked = true;
            if (scale * own[n].limit >= g->threshold.limit)
                continue;
            g->threshold = own[n];
            g->threshold.typical *= scale;
            g->threshold.limit *= scale;
            g->threshold.detectable *= 1.5;
        }
}

static void judge_group(hc_survey *s, const group *g, int measure) {
    const bool off_node = g->first->load > 0;
    for (const member *m = g->first; m < g->end; m++) {
        hc_pair_result *result = m->result;
        const hc_timing timing = result->record->judged[measure];
        const hc_pair_rule own = s->rule(s->d, measure, off_node, result->record);
        if (own.skip || timing.samples == 0)
            continue;
        const hc_rating rating = hc_judge(timing, g->threshold);
        const double slowdown = hc_judged_time(timing, g->threshold) / g->threshold.typical;
        if (rating == HC_SLOW && slowdown > result->slowdown)
            *result = (hc_pair_result){result->record, HC_SLOW, measure, slowdown};
        else if (own.ceiling > 0 && result->record->least_shown[measure] > own.ceiling &&
                 result->slowdown == 0)
            *result = (hc_pair_result){result->record, HC_SLOW, measure};
        else if (rating == HC_CLOSE && result->rating == HC_NORMAL)
            result->rating = HC_CLOSE;
        if (g->checked && (!off_node || hc_world_get()->nodes > 2))
            s->detectable[off_node][measure] =
                fmax(s->detectable[off_node][measure], g->threshold.detectable);
    }
}

void hc_survey_judge(hc_survey *s) {
    member *members = list_members(s);
    group *groups = hc_allocate((size_t)s->d->ranks, sizeof *groups);
    int count = 0;
    for (const member *m = members; m < members + s->d->pair_count; m++) {
        if (m == members || m->load != m[-1].load)
            groups[count++].first = m;
        groups[count - 1].end = m + 1;
    }
    for (int measure = 0; measure < s->measures; measure++) {
        s->detectable[0][measure] = s->detectable[1][measure] = NAN;
        for (int n = 0; n < count; n++)
            find_threshold(s, &groups[n], measure);
        if (count > 1 && hc_world_get()->nodes <= FEW_NODES)
            borrow_thresholds(groups, count);
        for (int n = 0; n < count; n++)
            judge_group(s, &groups[n], measure);
    }
    free(groups);
    free(members);
}
