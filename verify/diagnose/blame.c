// The placing of blame. The place with the greatest share of slow edges is tried first. Once it is
// guilty, its edges count against nobody else.
#include "verify/diagnose/blame.h"

#include "memory/arena.h"

#include <stdlib.h>

// An edge, as one of its ends sees it.
typedef struct {
    int rank, here, there; // the end, its place, and the other end's place
    bool slow;
} arc;

typedef struct {
    int place;
    const arc *first, *end;
    double share; // of its edges that are slow
} candidate;

typedef struct {
    bool *guilty;      // by place
    bool *has_healthy; // by place: it has an edge that is not slow
    bool *has_slow;    // by rank
} evidence;

static int by_place(const void *first, const void *second) {
    const arc *a = first, *b = second;
    return a->here != b->here ? a->here - b->here : a->there - b->there;
}

static int by_share(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share)
                                : a->place - b->place;
}

// The share of slow edges, as a mean over the other places that are not guilty. Ranks with no slow
// edge are left out, since they may use another adapter. It is 0 unless the slow edges lead to two
// places that have shown that they can be fast: with one, nothing tells this end from the other or
// from the link.
static double share_of_slow(const candidate *c, const evidence *e) {
    int places = 0, witnesses = 0;
    double shares = 0;
    for (const arc *first = c->first, *end = first; first < c->end; first = end) {
        int edges = 0, slow = 0;
        for (; end < c->end && end->there == first->there; end++) {
            edges += e->has_slow[end->rank];
            slow += end->slow;
        }
        if (e->guilty[first->there] || edges == 0)
            continue;
        places++;
        shares += (double)slow / edges;
        witnesses += slow > 0 && e->has_healthy[first->there];
    }
    return witnesses >= 2 ? shares / places : 0;
}

// Two places that are fast with each other and slow with the rest share a fault, such as the link
// above their switch. Neither has it itself.
static bool is_fast_with_another(const candidate *c, const bool *convicted, const evidence *e) {
    for (const arc *a = c->first; a < c->end; a++)
        if (!a->slow && e->has_slow[a->rank] && convicted[a->there])
            return true;
    return false;
}

static void convict(candidate *candidates, int count, int places, const evidence *e) {
    bool *convicted = hc_allocate((size_t)places, sizeof *convicted);
    for (candidate *c = candidates; c < candidates + count; c++)
        c->share = share_of_slow(c, e);
    qsort(candidates, (size_t)count, sizeof *candidates, by_share);
    for (const candidate *c = candidates; c < candidates + count; c++)
        if (!e->guilty[c->place] && share_of_slow(c, e) > 0.5)
            e->guilty[c->place] = convicted[c->place] = true;
    for (const candidate *c = candidates; c < candidates + count; c++)
        if (convicted[c->place] && is_fast_with_another(c, convicted, e))
            e->guilty[c->place] = false;
    free(convicted);
}

// NOLINTNEXTLINE(readability-non-const-parameter): convict writes to `guilty`
void hc_blame_places(const hc_edge *edges, int count, const int *place, int ranks, bool *guilty) {
    arc *arcs = hc_allocate(2 * (size_t)count + 1, sizeof *arcs), *after_all = arcs;
    bool *flags = hc_allocate((size_t)ranks, 2 * sizeof *flags);
    const evidence e = {guilty, flags, flags + ranks};
    for (const hc_edge *edge = edges; edge < edges + count; edge++)
        for (int side = 0; side < 2; side++) {
            const int rank = edge->end[side];
            *after_all++ = (arc){rank, place[rank], place[edge->end[!side]], edge->slow};
            e.has_slow[rank] |= edge->slow;
            e.has_healthy[place[rank]] |= !edge->slow;
        }
    qsort(arcs, 2 * (size_t)count, sizeof *arcs, by_place);

    candidate *candidates = hc_allocate((size_t)ranks, sizeof *candidates);
    int places = 0;
    for (const arc *a = arcs; a < after_all; a++) {
        if (a == arcs || a->here != a[-1].here)
            candidates[places++] = (candidate){a->here, a};
        candidates[places - 1].end = a + 1;
    }
    convict(candidates, places, ranks, &e);
    free(candidates);
    free(flags);
    free(arcs);
}
