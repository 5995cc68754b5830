// Prints the tree of results. Each function reads one part of the tree, and nothing else.
#include "app/report/report.h"

#include <stdlib.h>
#include <string.h>

enum { LISTED = 8 }; // ranks in a list; the report has them all

static const char *setting(const json_t *tree, const char *key) {
    return hc_json_get_text(json_object_get(tree, "settings"), key);
}

static size_t length(const json_t *object, const char *list) {
    return json_array_size(json_object_get(object, list));
}

static const char *plural(double count) {
    return count == 1 ? "" : "s";
}

static void print_title(const json_t *tree) {
    hc_show(tree, NULL, "Halocline {build/version}, {precision} precision\n");
    hc_show(tree, hc_json_get_text(tree, "command"), "{deck}");
    if (hc_json_is(tree, "stand_in"))
        hc_say_item("STAND-IN", "this binary imitates a GPU for tests, and measures nothing");
    if (strcmp(setting(tree, "verify.inject"), "none") != 0)
        hc_show(tree, "FAULT", "{settings/verify.inject} is injected on purpose");
}

static void print_problem(const json_t *tree) {
    hc_show(tree, "problem",
            "{problem}, revision {revision}, {size}: {copies/0} x {copies/1} copies of "
            "{patch/0} x {patch/1} x {patch/2}, {steps} steps");
}

#define GRID "{settings/grid.nx} x {settings/grid.ny} x {settings/grid.nz} = {cells} cells"

static void print_grid(const json_t *tree) {
    hc_show(tree, "grid", GRID ", %.0f%% wet",
            100 * hc_json_get(tree, "wet_cells") / hc_json_get(tree, "cells"));
    const json_t *cuts = json_object_get(tree, "partition");
    hc_show(cuts, "partition",
            "{px} x {py}; max/mean of work {work_imbalance:.3f}, of wet cells {imbalance:.3f}");
    if (hc_json_get(cuts, "work_saved") > 0)
        hc_say_item("", "the most work is %.0f%% less than with even cuts",
                    100 * hc_json_get(cuts, "work_saved"));
}

static void print_gpus(const json_t *tree) {
    const size_t ranks = length(tree, "gpu_of_rank");
    const double gpus = hc_json_get(tree, "gpus");
    hc_show(tree, "back end", "gpu: {device}, {driver}");
    HC_EACH_ITEM (rank, n, tree, "gpu_of_rank")
        if (n < LISTED)
            hc_show(rank, "", "rank {rank} on {host} has GPU {gpu} of {visible_gpus}, at {bus_id}");
    if (ranks > LISTED)
        hc_say_item("", "the report lists the other %zu", ranks - LISTED);
    if (hc_json_is(tree, "gpus_shared"))
        hc_complain("warning",
                    "%zu ranks share %.0f GPU%s. If the nodes have more, check the launcher's GPU "
                    "binding and CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
                    ranks, gpus, plural(gpus));
}

// The deck of `verify` may run on fewer ranks than the job has.
static void print_machine(const json_t *tree) {
    const json_t *cuts = json_object_get(tree, "partition");
    const double ranks =
        cuts ? hc_json_get(cuts, "px") * hc_json_get(cuts, "py") : hc_json_get(tree, "ranks");
    hc_show(tree, "machine", "%.0f rank%s of {threads} thread%s on {nodes} node%s", ranks,
            plural(ranks), plural(hc_json_get(tree, "threads")),
            plural(hc_json_get(tree, "nodes")));
    hc_print_hardware(tree);
    if (hc_json_says(tree, "backend", "emulated"))
        hc_say_item("back end", "emulated: a checking tool, whose times say nothing of a GPU");
    else if (hc_json_says(tree, "backend", "gpu"))
        print_gpus(tree);
    else
        hc_say_item("back end", "cpu");
    hc_show(tree, "halos", "{halo_path} ({halo_path_reason}), overlap {settings/comm.overlap}");
    hc_show(tree, "method", "{halo_method}");
    if (hc_json_is(tree, "simulated_link"))
        hc_say_item("link", "simulated: the times say nothing of this machine's network");
}

static void print_start(const json_t *tree) {
    const double dt = strtod(setting(tree, "time.dt"), NULL);
    const double steps =
        strtod(setting(tree, "time.steps"), NULL) - hc_json_get(tree, "first_step");
    if (strcmp(setting(tree, "init.restart"), "none") != 0)
        hc_show(tree, "restart", "from step {first_step} of {settings/init.restart}");
    hc_print_initial(tree);
    hc_say_item("time", "%.0f steps of %g s, or %s", steps, dt, hc_seconds_text(steps * dt).text);
}

static void print_plan(const json_t *tree) {
    hc_show(tree, "grid", GRID);
    hc_show(tree, "partition",
            "{partition/px} x {partition/py} = {ranks} ranks on {nodes} nodes, with at most "
            "{partition/largest/0} x {partition/largest/1} columns each");
    hc_show(
        json_object_get(tree, "memory_per_rank"), "memory",
        "{total:bytes} a rank: {fields:bytes} of fields and {buffers:bytes} of message buffers");
    hc_say("\nAn exchange, busiest rank      halo  messages      largest          all\n");
    HC_EACH_ITEM (exchange, n, tree, "exchanges")
        hc_show(exchange, NULL,
                "  {name:-26} {halo:6} {messages:9} {largest:12bytes} {bytes:12bytes}\n");
}

static void print_timers(const json_t *tree) {
    double step = 0;
    hc_say("\nTimers, s over ranks          calls         min        mean         max of step\n");
    HC_EACH_ITEM (timer, n, tree, "timers") {
        hc_show(timer, NULL, "%s {calls:10} {min:11.4f} {mean:11.4f} {max:11.4f}",
                *hc_json_get_text(timer, "part_of") ? "    {name:-20}" : "  {name:-22}");
        if (hc_json_says(timer, "name", "step"))
            step = hc_json_get(timer, "mean");
        if (hc_json_says(timer, "part_of", "step"))
            hc_say(" %6.1f%%", 100 * hc_json_get(timer, "mean") / step);
        hc_say("\n");
    }
}

static void print_arenas(const json_t *tree) {
    const char *name;
    json_t *arena;
    hc_say("\nArenas, most of any rank       peak        held allocations    in steps\n");
    json_object_foreach (json_object_get(tree, "arenas"), name, arena)
        if (hc_json_get(arena, "system_allocations") > 0)
            hc_show(arena, NULL,
                    "  %-22s {peak:10bytes} {held:11bytes} {system_allocations:11} "
                    "{system_allocations_in_steps:11}\n",
                    name);
}

static void print_roofline(const json_t *tree) {
    const json_t *roofline = json_object_get(tree, "roofline");
    hc_say("\nRoofline of a rank        seconds      GB/s   GFLOP/s of ceiling  bound by\n");
    hc_say("  %-31s %9.1f %9.1f\n", "triad and fma",
           hc_json_get(roofline, "triad_bytes_per_second") / 1e9,
           hc_json_get(roofline, "flops_per_second") / 1e9);
    HC_EACH_ITEM (kernel, n, roofline, "kernels") {
        const double nanoseconds = 1e9 * hc_json_get(kernel, "seconds");
        hc_show(kernel, NULL, "  {name:-20} {seconds:10.4f} %9.1f %9.1f %9.0f%%  {bound}\n",
                hc_json_get(kernel, "bytes") / nanoseconds,
                hc_json_get(kernel, "flops") / nanoseconds, 100 * hc_json_get(kernel, "share"));
    }
    if (hc_json_get(roofline, "triad_bytes_per_cell_step") > 0)
        hc_show(
            roofline, NULL,
            "  A cell-step takes as long as {triad_bytes_per_cell_step:.0f} bytes of the triad.\n");
}

// A long detail is left out if its check passed, but not in a plan, where it is the answer.
static void print_checks(const json_t *tree) {
    enum { ROOM = 24 };
    size_t passed = 0, failed = 0;
    hc_say("\nChecks                                   value     limit\n");
    HC_EACH_ITEM (check, n, tree, "checks") {
        const bool pass = hc_json_says(check, "status", "pass"),
                   fail = hc_json_says(check, "status", "fail");
        const bool beside = strlen(hc_json_get_text(check, "detail")) <= ROOM;
        hc_show(check, NULL, "  {name:-26.26} %s {value:9.3g} {limit:9.3g} %s\n",
                fail ? "FAIL   " : "{status:-7}", beside ? "{detail}" : "");
        if (!beside && (!pass || hc_json_says(tree, "command", "plan")))
            hc_show(check, "", "{detail}");
        passed += pass;
        failed += fail;
    }
    hc_say("\n");
    if (hc_json_says(tree, "command", "verify"))
        hc_say("%zu passed, %zu failed, %zu not run\n", passed, failed,
               length(tree, "checks") - passed - failed);
}

static void print_rounds(const json_t *tree) {
    const json_t *round = json_object_get(tree, "round_seconds");
    hc_show(tree, "rounds",
            "{rounds} in {duration:time}; each took {round_seconds/min:time} to "
            "{round_seconds/max:time}, mean {round_seconds/mean:time}, deviation %.1f%%",
            100 * hc_json_get(round, "deviation") / hc_json_get(round, "mean"));
    HC_EACH_ITEM (step, n, tree, "slowest_steps")
        hc_show(step, n == 0 ? "slowest" : "", "{seconds:time}, step {step} of round {round}");
    hc_show(
        tree, "traffic",
        "{bytes_sent:bytes} sent, {bytes_off_node:bytes} of it off the node; waiting took %.1f%%",
        100 * hc_json_get(tree, "wait_share"));
    hc_show(tree, "memory", "%.3g%% of the {rank_memory:bytes} that a rank has",
            100 * hc_json_get(tree, "memory_share"));
    if (hc_json_get(tree, "measured_cell_steps_per_second") > 0)
        hc_show(tree, "rate",
                "{measured_cell_steps_per_second:.4g} cell-steps a second, or "
                "{simulated_years_per_day:.4g} simulated years a day");
    if (hc_json_get(tree, "suspended_seconds") >= 1)
        hc_show(tree, "suspended",
                "for {suspended_seconds:time}, which is no part of the duration, but slows the "
                "step that it fell in");
    if (*hc_json_get_text(tree, "patch_digest"))
        hc_show(tree, NULL, "patch_digest: {patch_digest}\n");
    if (*hc_json_get_text(tree, "patch_trail"))
        hc_show(tree, NULL, "patch_trail: {patch_trail}\n");
    if (hc_json_is(tree, "makes_reference"))
        hc_show(tree, NULL, "to hold copies to it: bench.expect={patch_digest}:{patch_trail}\n");
}

static void print_years_per_day(const json_t *tree) {
    if (hc_json_get(tree, "simulated_years_per_day") > 0)
        hc_show(tree, NULL, "speed: {simulated_years_per_day:.4g} simulated years a day\n");
}

static void print_digest(const json_t *tree) {
    if (hc_json_is(tree, "stopped_by_signal") && hc_json_says(tree, "command", "run"))
        hc_show(
            tree, NULL,
            "stopped by a signal at step {steps}; init.restart continues from the checkpoint\n");
    hc_show(tree, NULL, "digest: {digest}\n");
}

static void print_bench_verdict(const json_t *tree) {
    HC_EACH_ITEM (suspect, n, tree, "suspects")
        if (n < LISTED)
            hc_show(suspect, "suspect", "rank {rank} on {host}: {reason}");
    if (length(tree, "suspects") > LISTED)
        hc_say_item("", "the report lists all %zu", length(tree, "suspects"));
    HC_EACH_ITEM (reason, n, tree, "unofficial_reasons")
        hc_say_item(n == 0 ? "unofficial" : "", "%s", json_string_value(reason));
    if (hc_json_is(tree, "official"))
        hc_say_item("official", "the run rules hold");
}

void hc_print_verdict(const json_t *tree) {
    if (hc_json_get(tree, "cell_steps_per_second") > 0)
        hc_show(tree, NULL, "figure of merit: {cell_steps_per_second:.4g} cell-steps a second\n");
    hc_show(tree, NULL, "verdict: {verdict}\n");
}

// The parts in their order, each with the field that says it is there.
static const struct {
    const char *field;
    void (*print)(const json_t *tree);
} parts[] = {
    {"command", print_title},
    {"tender", hc_print_tender},
    {"problem", print_problem},
    {"wet_cells", print_grid},
    {"halo_path", print_machine},
    {"first_step", print_start},
    {"exchanges", print_plan},
    {"estimate", hc_print_estimate},
    {"timers", print_timers},
    {"arenas", print_arenas},
    {"roofline", print_roofline},
    {"checks", print_checks},
    {"joules", hc_print_energy}, // which may be null
    {"rounds", print_rounds},
    {"series", hc_print_series},
    {"model_time", print_years_per_day},
    {"digest", print_digest},
    {"seconds", hc_print_diagnosed_suspects},
    {"unofficial_reasons", print_bench_verdict},
    {"objections", hc_print_suite},
    {"submissions", hc_print_audit},
};

void hc_print_results(hc_results *results) {
    for (size_t n = 0; n < sizeof parts / sizeof *parts; n++) {
        if (json_object_get(results->tree, parts[n].field) && !(results->shown >> n & 1)) {
            results->shown |= 1ULL << n;
            parts[n].print(results->tree);
        }
    }
}
