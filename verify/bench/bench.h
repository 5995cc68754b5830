// The benchmark: it repeats a problem from its initial state, and validates every round.
//
// Two things are compared. The digest of each copy covers the final state. The trail is a checksum
// of the state after every step, summed over all copies. It catches an error that later steps round
// away, and tells on which rank and step an error began.
//
//     hc_bench bench = {.problem = &problem, .job = ..., .verify = ..., .results = &results};
//     ok = hc_bench_begin(&bench, &error);
//     while (ok && hc_bench_goes_on(&bench))
//         ok = hc_bench_round(&bench, &error);
//     ok = hc_bench_end(&bench, ok, &error);
//
// These calls are collective over the world.
#pragma once

#include "verify/bench/series.h"

typedef enum { HC_TINY, HC_SMALL, HC_MEDIUM, HC_LARGE } hc_bench_size;

// The keys of [bench].
typedef struct {
    hc_bench_size size;
    char copies[32], expect[64];
    int64_t rounds, seed;
    double duration; // s; negative for auto, until a problem is made
    double min_score, fill;
    bool fresh_noise;
} hc_bench_settings;

enum { HC_OFFICIAL_SECONDS = 60 };

// Those of `unofficial_reasons` that an audit treats in a way of its own.
#define HC_FAILED_REASON "the run failed"
#define HC_SHORT_REASON "it lasted under a minute: set bench.duration=60"
#define HC_BLIND_REASON "the run was blind: `halocline audit` checks its answer"

typedef struct {
    int nx, ny, nz, steps;
} hc_patch_size;

// A built-in problem. Its physics is in the deck of the same name.
typedef struct {
    const char *name;
    int revision;
    hc_patch_size size[HC_LARGE + 1];
    bool stacked; // it measures what it should only with one copy a rank, stacked in y
} hc_frozen_problem;

enum { HC_FROZEN_PROBLEMS = 5 };
extern const hc_frozen_problem hc_frozen_problems[HC_FROZEN_PROBLEMS];

// The problem that a deck is named after, or NULL.
const hc_frozen_problem *hc_frozen_problem_of(const char *deck);

// What one copy gives in one round.
typedef struct {
    bool has_digest, has_trail;
    uint64_t digest, trail;
} hc_reference;

// A patch, its copies, and the answer that each copy must give.
typedef struct {
    // The caller of hc_problem_lay_out sets these.
    const char *name;
    int revision;     // 0 unless the patch is a built-in problem as it was frozen
    const char *size; // "custom" likewise
    bool stacked;
    int64_t steps;
    hc_bench_settings settings;
    hc_rank_memory memory; // that bench.fill is a share of

    hc_model_settings patch;
    int across, up; // copies
    double filled;  // with bench.fill, the share of memory that they will take
    hc_reference expected;
    bool recording; // one patch, run to find an answer that nobody has
    bool blind;     // there is no answer, and copies and rounds are held to each other
    bool overruled; // bench.expect contradicts the built-in reference
} hc_problem;

static inline int64_t hc_copy_count(const hc_problem *problem) {
    return (int64_t)problem->across * problem->up;
}

// Reads copies such as "3x2". False if the text is not that.
bool hc_read_copies(const char *text, int *across, int *up);

// Fails if bench.copies, bench.expect or bench.fill is wrong on any machine.
bool hc_bench_settings_check(const hc_bench_settings *settings, bool stacked, hc_error *error);

// Changes the job's settings from those of a patch to those of all copies. `references` is the text
// of inputs/bench-references.txt. Needs no MPI.
bool hc_problem_lay_out(hc_problem *problem, const char *references, hc_job_settings *job,
                        int ranks, hc_error *error);

// The bytes of fields and halo buffers on each rank, if the grid is cut evenly into px by py parts.
double hc_bench_bytes(const hc_job_settings *job, int px, int py, bool on_device);

// The patch's scene, repeated. It points into the problem.
hc_scene hc_problem_scene(const hc_problem *problem);

// The digest of the whole grid would cost an auditor as much as the run's last step. This ties it
// to the patch's, which an auditor does compute, so that a change to it shows.
uint64_t hc_digest_checksum(uint64_t digest, uint64_t patch_digest);

enum { HC_SLOWEST_STEPS = 5 };

typedef struct {
    double seconds;
    int64_t round, step;
} hc_slow_step;

typedef struct {
    // The caller sets these. The job is not yet created.
    const hc_problem *problem;
    hc_job job;
    hc_check_settings verify;
    bool roofline;
    hc_results *results;

    // Unless it is NULL, every rank calls this about every `watch_every` seconds, off the clock.
    // The results then hold the series so far.
    void (*watcher)(void *context);
    void *watcher_context;
    double watch_every;

    // The same on every rank. A time is that of the timed steps, on the slowest rank.
    int64_t rounds;
    int64_t fresh_round; // the seed of the last round's fresh noise, or 0 if it had none
    double watched_at;
    double elapsed, suspended;        // by the wall clock, with validation: running, and not
    double least, most, sum, squares; // of the rounds' times
    hc_slow_step slowest[HC_SLOWEST_STEPS];
    hc_reference first;   // what the first copy gave in the first round
    int64_t wrong_copies; // in the last round
    bool copies_agree;    // with each other, in the last round
    bool first_agreed;    // and in the first
    bool wrong_trail, wrong_stamps;

    // This rank's.
    hc_run run;
    hc_series series;
    double began, began_awake; // by hc_now and by hc_awake_time
    bool holds_wrong_copy;
    hc_field start;       // the initial state
    hc_words trail;       // its part, step by step
    hc_words first_trail; // its part of the first copy's, in the first round or a fresh one
    double *step_seconds; // of the last round, and then their sum
} hc_bench;

// Creates and starts the job, and warms it up. hc_bench_end is due even if it fails.
bool hc_bench_begin(hc_bench *bench, hc_error *error);

// False once a round has gone wrong, or the rounds and their duration are enough.
bool hc_bench_goes_on(const hc_bench *bench);

// One timed round. The first also has the monitor's checks, and suffers any injected fault. Fails
// only if the model does, or if a signal stops it.
bool hc_bench_round(hc_bench *bench, hc_error *error);

// Judges the rounds, fills in the results, and destroys the job. `ok` says whether all calls so far
// succeeded. Returns whether the benchmark passed.
bool hc_bench_end(hc_bench *bench, bool ok, hc_error *error);

// The rest serves the files of this folder.

enum { HC_MOST_CELLS_ACROSS = 10000000 };

// Chooses the copies and the partition for bench.fill. The job's settings are still the patch's.
bool hc_problem_fill(hc_problem *problem, hc_job_settings *job, int ranks, hc_error *error);

// Adds the checks of the rounds, and the suspects. Finding those may take one more round.
void hc_bench_judge_rounds(hc_bench *bench);

// Plays the last round again, and returns whether its copies are right this time.
bool hc_bench_replay(hc_bench *bench);

// What each copy of the last round must give, or NULL if that is not known.
const uint64_t *hc_bench_expected_digest(const hc_bench *bench);

// The sum over all steps and ranks.
uint64_t hc_total_of_trail(hc_words *parts);

// Starts the job, keeps its initial state, and takes the warm-up step.
bool hc_bench_prepare_rounds(hc_bench *bench, hc_error *error);

// Adds the spread of the rounds, the slowest steps, the traffic, the share of memory and the
// patch's digest.
void hc_bench_add_figures(const hc_bench *bench, bool passed);

// Adds the rates that a right answer earns, whatever bench.min_score is. With NaN they are null.
void hc_bench_add_rates(const hc_bench *bench, double cell_steps_per_second);

json_t *hc_json_date(void); // now, in UTC

// Adds what a reader needs to repeat a run: where the ranks ran, and how the libraries were set.
void hc_results_add_provenance(hc_results *results);
