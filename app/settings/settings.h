// Everything that a deck and the command line can set.
#pragma once

#include "comm/domain.h"
#include "memory/fault.h"
#include "physics/model.h"

enum {
    HC_PATH_SIZE = 1024,
    HC_MAX_WIDTHS = 1024, // entries of partition.x or partition.y
    HC_MAX_KEYS = 192,
};

typedef struct {
    int count;
    int item[HC_MAX_WIDTHS];
} hc_list;

typedef enum { HC_TINY, HC_SMALL, HC_MEDIUM, HC_LARGE } hc_bench_size;

// Plain data, so a copy is an assignment. An empty path names no file.
typedef struct {
    char deck[HC_PATH_SIZE]; // as the user named it, or empty

    hc_model_settings model;
    hc_device_settings device; // `threads` and `node_rank` are filled in by hc_job_create
    hc_comm_settings comm;

    double resolution; // degrees; if not 0, it sets the cells, dt and viscosity of a sphere
    int64_t steps;     // the step number at which to stop
    double duration;   // s; if not 0, it sets `steps`, and is then cleared
    double timeout;    // s

    struct {
        int px, py;
        hc_list x, y;
        bool balance; // choose uneven widths that share out the wet cells
    } partition;
    struct {
        char file[HC_PATH_SIZE], restart[HC_PATH_SIZE];
    } init;
    struct {
        char file[HC_PATH_SIZE];
        int64_t every; // steps, or 0
    } output, checkpoint;
    struct {
        char file[HC_PATH_SIZE];
        bool roofline;
        int64_t every; // steps between rows of progress, or 0 to choose
    } report;
    struct {
        char file[HC_PATH_SIZE];
        int spans; // of the whole job
    } trace;
    struct {
        hc_fault inject;
        int inject_rank; // -1 for the last
        int every;       // steps between looks for a blow-up
        int64_t seed;    // chooses the cell and the step of an injected fault
    } verify;
    struct {
        hc_bench_size size;
        char copies[32], expect[64];
        int64_t rounds, seed;
        double duration, min_score;
        bool keeps_start; // not a key: ranks hold a copy of the initial state
    } bench;
    struct {
        char only[128], sysfs[HC_PATH_SIZE];
        double budget; // s
        double slowdown, link_slowdown;
        double min_speed, min_memory_bandwidth, min_bandwidth, max_latency; // or 0
    } diagnose;
    struct {
        int64_t memory; // bytes a rank, or 0
        int ranks_per_node;
    } plan;

    // For each row of the table of keys: 0 if it has its default, the line of the deck that set it,
    // or HC_FROM_ARGUMENT.
    int origin[HC_MAX_KEYS];
    bool closure_converted; // the deck's coefficients were for a closure of another order
} hc_settings;

enum { HC_FROM_ARGUMENT = -1 };

hc_settings hc_settings_defaults(void);

// Builds settings from a deck's bytes, in any supported encoding, and `section.key=value`
// arguments, and checks them as a whole. `deck` is its name, for messages. Needs no MPI.
bool hc_settings_parse(hc_settings *settings, const char *deck, const char *bytes, size_t size,
                       int count, char *const *arguments, hc_error *error);

// Does the same for a command's arguments, `[DECK] [section.key=value ...]`. Without a DECK it
// takes the built-in deck `fallback`; if that is NULL, a DECK is required. Rank 0 reads the deck.
// Then it applies what holds for the whole process: the deadline and the injected fault.
// Collective over the world, and fails on every rank or none.
bool hc_settings_load(hc_settings *settings, const char *fallback, int count,
                      char *const *arguments, hc_error *error);

// Whether the deck or an argument set this key, such as "grid.nx".
bool hc_settings_given(const hc_settings *settings, const char *key);

// One "section.key = value" line for each key that shapes the answer, so the same on any partition
// and machine. For the caller to free.
char *hc_settings_text(const hc_settings *settings);

// The request points into the settings.
hc_partition_request hc_settings_partition(const hc_settings *settings);
