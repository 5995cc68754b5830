// Prints the tree of results. Each function reads one part of the tree, and nothing else.
#include "app/report/report.h"

#include <stdlib.h>
#include <string.h>

enum { LISTED = 8 }; // ranks in a list; the report has them all

#define NUMBER hc_json_get
#define TEXT hc_json_get_text

static const char *setting(const json_t *tree, const char *key) {
    return TEXT(json_object_get(tree, "settings"), key);
}

static double element(const json_t *object, const char *list, size_t n) {
    return json_number_value(json_array_get(json_object_get(object, list), n));
}

static size_t length(const json_t *object, const char *list) {
    return json_array_size(json_object_get(object, list));
}

static bool is_true(const json_t *object, const char *field) {
    return json_is_true(json_object_get(object, field));
}

static bool is_from(const json_t *tree, const char *command) {
    return strcmp(TEXT(tree, "command"), command) == 0;
}

static const char *plural(double count) {
    return count == 1 ? "" : "s";
}

static void print_title(const json_t *tree) {
    hc_say("Halocline %s, %s precision\n", TEXT(json_object_get(tree, "build"), "version"),
           TEXT(tree, "precision"));
    hc_say_item(TEXT(tree, "command"), "%s", TEXT(tree, "deck"));
    if (strcmp(setting(tree, "verify.inject"), "none") != 0)
        hc_say_item("FAULT", "%s is injected on purpose", setting(tree, "verify.inject"));
}

static void print_problem(const json_t *tree) {
    hc_say_item("problem",
                "%s, revision %.0f, %s: %.0f x %.0f copies of %.0f x %.0f x %.0f, %.0f steps",
                TEXT(tree, "problem"), NUMBER(tree, "revision"), TEXT(tree, "size"),
                element(tree, "copies", 0), element(tree, "copies", 1), element(tree, "patch", 0),
                element(tree, "patch", 1), element(tree, "patch", 2), NUMBER(tree, "steps"));
}

static void print_grid(const json_t *tree) {
    const json_t *partition = json_object_get(tree, "partition");
    const double px = NUMBER(partition, "px"), py = NUMBER(partition, "py");
    char wet[32] = "";
    if (!is_from(tree, "plan"))
        hc_append(wet, sizeof wet, ", %.0f%% wet",
                  100 * NUMBER(tree, "wet_cells") / NUMBER(tree, "cells"));
    hc_say_item("grid", "%s x %s x %s = %lld cells%s", setting(tree, "grid.nx"),
                setting(tree, "grid.ny"), setting(tree, "grid.nz"),
                json_integer_value(json_object_get(tree, "cells")), wet);
    if (is_from(tree, "plan"))
        hc_say_item("partition",
                    "%.0f x %.0f = %.0f ranks on %.0f nodes, with at most %.0f x %.0f columns each",
                    px, py, px * py, NUMBER(tree, "nodes"), element(partition, "largest", 0),
                    element(partition, "largest", 1));
    else
        hc_say_item("partition", "%.0f x %.0f; wet cells max/mean %.3f, from %.3f before balancing",
                    px, py, NUMBER(partition, "imbalance"), NUMBER(partition, "even_imbalance"));
}

static void print_gpus(const json_t *tree) {
    const size_t ranks = length(tree, "gpu_of_rank");
    const double gpus = NUMBER(tree, "gpus");
    const json_t *r;
    hc_say_item("back end", "gpu: %s, %s", TEXT(tree, "device"), TEXT(tree, "driver"));
    HC_EACH_ITEM (r, tree, "gpu_of_rank")
        if (r_index < LISTED)
            hc_say_item("", "rank %.0f on %s has GPU %.0f of %.0f, at %s", NUMBER(r, "rank"),
                        TEXT(r, "host"), NUMBER(r, "gpu"), NUMBER(r, "visible_gpus"),
                        TEXT(r, "bus_id"));
    if (ranks > LISTED)
        hc_say_item("", "the report lists the other %zu", ranks - LISTED);
    if (is_true(tree, "gpus_shared"))
        hc_complain("warning",
                    "%zu ranks share %.0f GPU%s. If the nodes have more, check the launcher's GPU "
                    "binding and CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
                    ranks, gpus, plural(gpus));
}

// The deck of `verify` may run on fewer ranks than the job has.
static void print_machine(const json_t *tree) {
    const json_t *partition = json_object_get(tree, "partition");
    const double ranks =
        partition ? NUMBER(partition, "px") * NUMBER(partition, "py") : NUMBER(tree, "ranks");
    const double threads = NUMBER(tree, "threads"), nodes = NUMBER(tree, "nodes");
    hc_say_item("machine", "%.0f rank%s of %.0f thread%s on %.0f node%s", ranks, plural(ranks),
                threads, plural(threads), nodes, plural(nodes));
    if (strcmp(TEXT(tree, "backend"), "emulated") == 0)
        hc_say_item("back end", "emulated: a checking tool, whose times say nothing of a GPU");
    else if (strcmp(TEXT(tree, "backend"), "gpu") == 0)
        print_gpus(tree);
    else
        hc_say_item("back end", "cpu");
    hc_say_item("halos", "%s (%s), overlap %s", TEXT(tree, "halo_path"),
                TEXT(tree, "halo_path_reason"), setting(tree, "comm.overlap"));
    if (is_true(tree, "simulated_link"))
        hc_say_item("link", "simulated: the times say nothing of this machine's network");
}

// A dataset with a misspelt name is passed over, and only the list of fields shows it.
static void print_start(const json_t *tree) {
    const double first = NUMBER(tree, "first_step"), dt = strtod(setting(tree, "time.dt"), NULL);
    const double steps = strtod(setting(tree, "time.steps"), NULL) - first;
    if (strcmp(setting(tree, "init.restart"), "none") != 0)
        hc_say_item("restart", "from step %.0f of %s", first, setting(tree, "init.restart"));
    else if (*TEXT(tree, "initial_fields"))
        hc_say_item("start", "from %s, which gives %s", setting(tree, "init.file"),
                    TEXT(tree, "initial_fields"));
    hc_say_item("time", "%.0f steps of %g s, or %s", steps, dt, hc_seconds_text(steps * dt).text);
}

static void print_plan(const json_t *tree) {
    const json_t *memory = json_object_get(tree, "memory_per_rank"), *e;
    hc_say_item("memory", "%s a rank: %s of fields and %s of message buffers",
                HC_BYTES(memory, "total"), HC_BYTES(memory, "fields"), HC_BYTES(memory, "buffers"));
    hc_say("\n%-28s %6s %9s %12s %12s\n", "An exchange, busiest rank", "halo", "messages",
           "largest", "all");
    HC_EACH_ITEM (e, tree, "exchanges")
        hc_say("  %-26s %6.0f %9.0f %12s %12s\n", TEXT(e, "name"), NUMBER(e, "halo"),
               NUMBER(e, "messages"), HC_BYTES(e, "largest"), HC_BYTES(e, "bytes"));
}

static void print_timers(const json_t *tree) {
    const json_t *timer;
    double step = 0;
    hc_say("\n%-24s %10s %11s %11s %11s %7s\n", "Timers, s over ranks", "calls", "min", "mean",
           "max", "of step");
    HC_EACH_ITEM (timer, tree, "timers") {
        const int indent = *TEXT(timer, "part_of") ? 4 : 2;
        hc_say("%*s%-*s %10.0f %11.4f %11.4f %11.4f", indent, "", 24 - indent, TEXT(timer, "name"),
               NUMBER(timer, "calls"), NUMBER(timer, "min"), NUMBER(timer, "mean"),
               NUMBER(timer, "max"));
        if (strcmp(TEXT(timer, "name"), "step") == 0)
            step = NUMBER(timer, "mean");
        if (strcmp(TEXT(timer, "part_of"), "step") == 0)
            hc_say(" %6.1f%%", 100 * NUMBER(timer, "mean") / step);
        hc_say("\n");
    }
}

static void print_arenas(const json_t *tree) {
    const char *name;
    json_t *arena;
    hc_say("\n%-24s %10s %11s %11s %11s\n", "Arenas, most of any rank", "peak", "held",
           "allocations", "in steps");
    json_object_foreach(json_object_get(tree, "arenas"), name,
                        arena) if (NUMBER(arena, "system_allocations") > 0)
        hc_say("  %-22s %10s %11s %11.0f %11.0f\n", name, HC_BYTES(arena, "peak"),
               HC_BYTES(arena, "held"), NUMBER(arena, "system_allocations"),
               NUMBER(arena, "system_allocations_in_steps"));
}

static void print_roofline(const json_t *tree) {
    const json_t *roofline = json_object_get(tree, "roofline"), *kernel;
    hc_say("\n%-22s %10s %9s %9s %10s  %s\n", "Roofline of a rank", "seconds", "GB/s", "GFLOP/s",
           "of ceiling", "bound by");
    hc_say("  %-20s %10s %9.1f %9.1f\n", "triad and fma", "",
           NUMBER(roofline, "triad_bytes_per_second") / 1e9,
           NUMBER(roofline, "flops_per_second") / 1e9);
    HC_EACH_ITEM (kernel, roofline, "kernels") {
        const double seconds = NUMBER(kernel, "seconds");
        hc_say("  %-20s %10.4f %9.1f %9.1f %9.0f%%  %s\n", TEXT(kernel, "name"), seconds,
               NUMBER(kernel, "bytes") / seconds / 1e9, NUMBER(kernel, "flops") / seconds / 1e9,
               100 * NUMBER(kernel, "share"), TEXT(kernel, "bound"));
    }
    if (NUMBER(roofline, "triad_bytes_per_cell_step") > 0)
        hc_say("  A cell-step takes as long as %.0f bytes of the triad.\n",
               NUMBER(roofline, "triad_bytes_per_cell_step"));
}

static hc_label figure(const json_t *check, const char *field) {
    hc_label label = {""};
    if (json_is_number(json_object_get(check, field)))
        hc_append(label.text, sizeof label.text, "%.3g", NUMBER(check, field));
    return label;
}

// A long detail is left out if its check passed, but not in a plan, where it is the answer.
static void print_checks(const json_t *tree) {
    enum { ROOM = 24 };
    int passed = 0, failed = 0;
    const json_t *check;
    hc_say("\n%-28s %-7s %9s %9s\n", "Checks", "", "value", "limit");
    HC_EACH_ITEM (check, tree, "checks") {
        const char *status = TEXT(check, "status"), *detail = TEXT(check, "detail");
        const bool pass = strcmp(status, "pass") == 0, fail = strcmp(status, "fail") == 0;
        const bool beside = strlen(detail) <= ROOM;
        hc_say("  %-26.26s %-7s %9s %9s %s\n", TEXT(check, "name"), fail ? "FAIL" : status,
               figure(check, "value").text, figure(check, "limit").text, beside ? detail : "");
        if (!beside && (!pass || is_from(tree, "plan")))
            hc_say_item("", "%s", detail);
        passed += pass;
        failed += fail;
    }
    hc_say("\n");
    if (is_from(tree, "verify"))
        hc_say("%d passed, %d failed, %d not run\n", passed, failed,
               (int)length(tree, "checks") - passed - failed);
}

static void print_rounds(const json_t *tree) {
    const json_t *round = json_object_get(tree, "round_seconds"), *step;
    hc_say_item("rounds", "%.0f in %s; each took %s to %s, mean %s, deviation %.1f%%",
                NUMBER(tree, "rounds"), HC_SECONDS(tree, "duration"), HC_SECONDS(round, "min"),
                HC_SECONDS(round, "max"), HC_SECONDS(round, "mean"),
                100 * NUMBER(round, "deviation") / NUMBER(round, "mean"));
    HC_EACH_ITEM (step, tree, "slowest_steps")
        hc_say_item(step_index == 0 ? "slowest" : "", "%s, step %.0f of round %.0f",
                    HC_SECONDS(step, "seconds"), NUMBER(step, "step"), NUMBER(step, "round"));
    hc_say_item("traffic", "%s sent, %s of it off the node; waiting took %.1f%%",
                HC_BYTES(tree, "bytes_sent"), HC_BYTES(tree, "bytes_off_node"),
                100 * NUMBER(tree, "wait_share"));
    hc_say("patch_digest: %s\n", TEXT(tree, "patch_digest"));
    if (*TEXT(tree, "patch_trail"))
        hc_say("patch_trail: %s\n", TEXT(tree, "patch_trail"));
    if (is_true(tree, "makes_reference"))
        hc_say("to hold copies to it: bench.expect=%s:%s\n", TEXT(tree, "patch_digest"),
               TEXT(tree, "patch_trail"));
}

static void print_digest(const json_t *tree) {
    if (is_true(tree, "stopped_by_signal"))
        hc_say("stopped by a signal at step %.0f; init.restart continues from the checkpoint\n",
               NUMBER(tree, "steps"));
    hc_say("digest: %s\n", TEXT(tree, "digest"));
}

static void print_suspects(const json_t *tree) {
    if (is_from(tree, "diagnose")) {
        hc_print_diagnosed_suspects(tree);
        return;
    }
    const json_t *suspect;
    HC_EACH_ITEM (suspect, tree, "suspects")
        if (suspect_index < LISTED)
            hc_say_item("suspect", "rank %.0f on %s: %s", NUMBER(suspect, "rank"),
                        TEXT(suspect, "host"), TEXT(suspect, "reason"));
    if (length(tree, "suspects") > LISTED)
        hc_say_item("", "the report lists all %zu", length(tree, "suspects"));
}

static void print_official(const json_t *tree) {
    const json_t *reason;
    HC_EACH_ITEM (reason, tree, "unofficial_reasons")
        hc_say_item(reason_index == 0 ? "unofficial" : "", "%s", json_string_value(reason));
    if (is_true(tree, "official"))
        hc_say_item("official", "the run rules hold");
}

void hc_print_verdict(const json_t *tree) {
    if (NUMBER(tree, "cell_steps_per_second") > 0)
        hc_say("figure of merit: %.4g cell-steps a second\n",
               NUMBER(tree, "cell_steps_per_second"));
    hc_say("verdict: %s\n", TEXT(tree, "verdict"));
}

// The parts in their order, each with the field that says it is there.
static const struct {
    const char *field;
    void (*print)(const json_t *tree);
} parts[] = {
    {"command", print_title},     {"problem", print_problem},   {"cells", print_grid},
    {"backend", print_machine},   {"first_step", print_start},  {"exchanges", print_plan},
    {"timers", print_timers},     {"arenas", print_arenas},     {"roofline", print_roofline},
    {"checks", print_checks},     {"rounds", print_rounds},     {"digest", print_digest},
    {"suspects", print_suspects}, {"official", print_official},
};

void hc_print_results(hc_results *results) {
    for (size_t n = 0; n < sizeof parts / sizeof *parts; n++) {
        if (json_object_get(results->tree, parts[n].field) && !(results->shown >> n & 1)) {
            results->shown |= 1ULL << n;
            parts[n].print(results->tree);
        }
    }
}
