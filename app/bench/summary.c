// The figures beside a benchmark's score, its suspects, and the run rules.
#include "app/bench/summary.h"

#include "app/report/console.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LISTED_SUSPECTS = 8, OFFICIAL_SECONDS = 60 };

void hc_report_problem(hc_report *report, const hc_problem *problem) {
    const hc_shape *patch = &problem->patch.model.shape;
    hc_say_item("problem", "%s, revision %d, %s: %d x %d copies of %d x %d x %d, %lld steps",
                problem->name, problem->revision, problem->size, problem->across, problem->up,
                patch->nx, patch->ny, patch->nz, (long long)problem->patch.steps);
    json_object_update_new(report->json,
                           json_pack("{so si ss s[ii] s[iii] sI s[]}", "problem",
                                     hc_json_text(problem->name), "revision", problem->revision,
                                     "size", problem->size, "copies", problem->across, problem->up,
                                     "patch", patch->nx, patch->ny, patch->nz, "steps",
                                     (json_int_t)problem->patch.steps, "suspects"));
}

static void report_spread(hc_report *report, const hc_rounds *rounds) {
    const double mean = rounds->sum / (double)rounds->count;
    const double deviation = sqrt(fmax(0, rounds->squares / (double)rounds->count - mean * mean));
    hc_say_item("rounds", "%lld in %s; each took %s to %s, mean %s, deviation %.1f%%",
                (long long)rounds->count, hc_seconds_text(rounds->elapsed).text,
                hc_seconds_text(rounds->least).text, hc_seconds_text(rounds->most).text,
                hc_seconds_text(mean).text, 100 * deviation / mean);
    json_t *slowest = json_array();
    for (int n = 0; n < HC_SLOWEST_STEPS && rounds->slowest[n].step > 0; n++) {
        const hc_slow_step *step = &rounds->slowest[n];
        hc_say_item(n == 0 ? "slowest" : "", "%s, step %lld of round %lld",
                    hc_seconds_text(step->seconds).text, (long long)step->step,
                    (long long)step->round);
        json_array_append_new(slowest,
                              json_pack("{sf sI sI}", "seconds", step->seconds, "round",
                                        (json_int_t)step->round, "step", (json_int_t)step->step));
    }
    json_object_update_new(
        report->json,
        json_pack("{sI sf s{sf sf sf sf} so}", "rounds", (json_int_t)rounds->count, "duration",
                  rounds->elapsed, "round_seconds", "min", rounds->least, "mean", mean, "max",
                  rounds->most, "deviation", deviation, "slowest_steps", slowest));
}

static void report_traffic(hc_report *report, const hc_rounds *rounds) {
    json_int_t sent[3] = {rounds->sent.messages, rounds->sent.bytes, rounds->sent.bytes_off_node};
    double seconds[2] = {hc_halo_wait_timer.total.seconds + hc_reduce_timer.total.seconds,
                         hc_step_timer.total.seconds};
    hc_allreduce(MPI_COMM_WORLD, sent, 3, MPI_LONG_LONG, MPI_SUM);
    hc_allreduce(MPI_COMM_WORLD, seconds, 2, MPI_DOUBLE, MPI_SUM);
    hc_say_item("traffic", "%s sent, %s of it off the node; waiting took %.1f%%",
                hc_bytes_text((double)sent[1]).text, hc_bytes_text((double)sent[2]).text,
                100 * seconds[0] / seconds[1]);
    json_object_update_new(report->json,
                           json_pack("{sI sI sI so}", "messages_sent", sent[0], "bytes_sent",
                                     sent[1], "bytes_off_node", sent[2], "wait_share",
                                     hc_json_number(seconds[0] / seconds[1])));
}

void hc_report_rounds(hc_report *report, const hc_rounds *rounds) {
    const hc_problem *problem = rounds->problem;
    report_spread(report, rounds);
    report_traffic(report, rounds);
    hc_report_digest(report, "patch_digest", rounds->answer.digest);
    if (problem->across * problem->up == 1)
        hc_report_digest(report, "patch_trail", rounds->answer.trail);
    if (problem->recording)
        hc_say("to hold copies to it: bench.expect=%016llx:%016llx\n",
               (unsigned long long)rounds->answer.digest, (unsigned long long)rounds->answer.trail);
}

void hc_report_suspects(hc_report *report, const hc_rounds *rounds) {
    struct {
        char host[HC_HOST_SIZE], reason[sizeof rounds->suspicion];
    } own, *all;
    memcpy(own.host, hc_world_get()->host, sizeof own.host);
    memcpy(own.reason, rounds->suspicion, sizeof own.reason);
    all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    json_t *list = json_object_get(report->json, "suspects");
    for (int rank = 0; all && rank < hc_world_get()->ranks; rank++) {
        if (!*all[rank].reason)
            continue;
        if (json_array_size(list) < LISTED_SUSPECTS)
            hc_say_item("suspect", "rank %d on %s: %s", rank, all[rank].host, all[rank].reason);
        json_array_append_new(list,
                              json_pack("{si so ss}", "rank", rank, "host",
                                        hc_json_text(all[rank].host), "reason", all[rank].reason));
    }
    if (json_array_size(list) > LISTED_SUSPECTS)
        hc_say_item("", "the report lists all %zu", json_array_size(list));
    free(all);
}

// Whether each rank holds one copy, and spans the grid from west to east.
static bool is_stacked(const hc_problem *problem, const hc_job *job) {
    return job && job->domain->partition.px == 1 && job->domain->ranks == problem->up &&
           hc_partition_narrowest(&job->domain->partition) == problem->patch.model.shape.ny;
}

void hc_report_official(hc_report *report, const hc_problem *problem, const hc_rounds *rounds,
                        bool passed) {
    const hc_settings *settings = report->settings;
    const struct {
        bool broken;
        const char *reason;
    } rules[] = {
        {!passed, "the run failed"},
        {problem->revision == 0, "the settings are not those of a frozen problem"},
        {!problem->expected.has_digest, "there was no reference to compare with"},
        {problem->overruled, "bench.expect contradicts the built-in reference"},
        {rounds->elapsed < OFFICIAL_SECONDS, "it lasted under a minute: set bench.duration=60"},
        {settings->verify.inject != HC_FAULT_NONE, "a fault was injected"},
        {settings->device.backend == HC_BACKEND_EMULATED, "the device was emulated"},
        {settings->comm.simulated_bandwidth > 0 || settings->comm.simulated_latency > 0,
         "the link was simulated"},
        {problem->needs_stack && !is_stacked(problem, rounds->job),
         "this problem needs two ranks or more, with one copy each, stacked in y"},
    };
    json_t *reasons = json_array();
    for (size_t n = 0; n < sizeof rules / sizeof *rules; n++)
        if (rules[n].broken) {
            hc_say_item(json_array_size(reasons) == 0 ? "unofficial" : "", "%s", rules[n].reason);
            json_array_append_new(reasons, json_string(rules[n].reason));
        }
    if (json_array_size(reasons) == 0)
        hc_say_item("official", "the run rules hold");
    hc_report_set(report, "official", json_boolean(json_array_size(reasons) == 0));
    hc_report_set(report, "unofficial_reasons", reasons);
}
