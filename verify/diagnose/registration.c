// The registration probe. An adapter must pin memory before it can use it, and MPI remembers that
// by allocation, so the way that message buffers are allocated can cost more than the messages.
#include "verify/diagnose/probes.h"

#include <math.h>

enum { STEP = 128 << 10, STEPS = 8, MOST_REPEATS = 5 };
enum { ONE_HUNK, FRESH, DEFRAGMENTED, FRAGMENTED, POLICIES };

static const double WORTH_SAYING = 1.2;  // times as long
static const double LONGEST_OVERRUN = 2; // s

static const struct {
    const char *name;
    hc_arena_settings arena;
} policies[POLICIES] = {
    {"one_hunk", {.initial = 4 * STEP * STEPS, .release = INT64_MAX}},
    {"fresh", {.release = 0}},
    {"defragment_on", {.release = INT64_MAX, .defragment = true}},
    {"defragment_off", {.release = INT64_MAX}},
};

typedef struct {
    double messages;     // s for growing messages, twice over, each in buffers taken anew
    double first, later; // s for the largest, in the arena's first buffers
    int64_t allocations;
    bool intact;
} outcome;

static outcome try_policy(const hc_diagnosis *d, int policy, bool first_use) {
    hc_device_settings settings = d->device->settings;
    settings.arena[HC_SPACE_COMM] = settings.arena[HC_SPACE_PINNED] = policies[policy].arena;
    hc_error error;
    hc_channel channel = hc_far_channel(d, d->domain->path);
    channel.device = hc_device_open(&settings, &error);
    if (!channel.device)
        hc_fatal(error.status, "%s", error.text);
    outcome result = {.intact = true};
    if (first_use) {
        hc_channel_open(&channel, STEP * STEPS);
        result.first = hc_ping_pong(&channel, 1).wall;
        result.later = hc_ping_pong(&channel, result.first > 0.1 ? 1 : 4).wall;
        result.intact = hc_channel_close(&channel);
    }
    hc_barrier(MPI_COMM_WORLD);
    const double start = hc_now();
    for (int n = 0; !first_use && n < 2 * STEPS; n++) {
        hc_channel_open(&channel, STEP * (1 + n % STEPS));
        hc_ping_pong(&channel, 1);
        result.intact &= hc_channel_close(&channel);
    }
    result.messages = hc_now() - start;
    result.allocations = hc_arena_usage_of(channel.device->arena[HC_SPACE_COMM]).system_allocations;
    hc_device_close(channel.device);
    return result;
}

static void record_figures(hc_diagnosis *d, const outcome *best) {
    const char *arena = d->domain->path == HC_PATH_STAGED ? "pinned" : "comm";
    for (int n = 0; n < POLICIES; n++)
        json_object_set_new(d->figures, policies[n].name,
                            json_pack("{so sI}", "seconds", hc_json_number(best[n].messages),
                                      "allocations", (json_int_t)best[n].allocations));
    hc_json_add(d->figures, "{si so so}", "bytes", STEP * STEPS, "first_use",
                hc_json_number(best->first), "later_use", hc_json_number(best->later));
    const double fresh = best[FRESH].messages / best[ONE_HUNK].messages;
    const double traded = best[DEFRAGMENTED].messages / best[FRAGMENTED].messages;
    if (fresh > WORTH_SAYING)
        hc_advise(d, "Keep comm.buffers=persistent and arena.%s_release=auto.", arena);
    if (traded > WORTH_SAYING || traded < 1 / WORTH_SAYING)
        hc_advise(d, "If buffers grow, use arena.%s_defragment=%s, or a large arena.%s_initial.",
                  arena, traded > 1 ? "off" : "on", arena);
}

const char *hc_probe_registration(hc_diagnosis *d) {
    if (d->ranks == 1)
        return "it needs two ranks";
    outcome best[POLICIES];
    for (int n = 0; n < POLICIES; n++)
        best[n] = (outcome){INFINITY, INFINITY, INFINITY};
    bool intact = true, too_slow = false;
    const double start = hc_now();
    for (int repeat = 0; repeat < MOST_REPEATS; repeat++) {
        const outcome use = try_policy(d, ONE_HUNK, true);
        best->first = fmin(best->first, hc_worst(use.first));
        best->later = fmin(best->later, hc_worst(use.later));
        intact &= use.intact;
        const double foreseen = POLICIES * 2 * (STEPS + 1) * best->later;
        too_slow = foreseen > fmax(2 * d->seconds, LONGEST_OVERRUN);
        if (too_slow)
            break;
        for (int n = 0; n < POLICIES; n++) {
            const outcome result = try_policy(d, n, false);
            best[n].messages = fmin(best[n].messages, hc_worst(result.messages));
            best[n].allocations = result.allocations;
            intact &= result.intact;
        }
        if (hc_worst(hc_now() - start) > d->seconds * (repeat + 1) / (repeat + 2))
            break;
    }
    hc_suspect_corruption(
        d, intact, "in a buffer that was newly allocated",
        "turn off MPI's cache of registrations, and keep comm.buffers=persistent");
    if (too_slow)
        return "a link is too slow for its part of the budget";
    record_figures(d, best);
    return NULL;
}
