// Everything that a deck and the command line can set.
#pragma once

#include "memory/text.h"
#include "verify/bench/bench.h"
#include "verify/diagnose/diagnosis.h"

enum { HC_PATH_SIZE = 1024, HC_MAX_KEYS = 192, HC_DEFAULT_BENCH_SECONDS = 10 };

// Plain data, so a copy is an assignment. An empty path names no file.
typedef struct {
    char deck[HC_PATH_SIZE]; // as the user named it, or empty

    hc_job_settings job;
    hc_check_settings verify;
    hc_bench_settings bench;
    hc_diagnose_settings diagnose;
    hc_machine_settings machine;

    double resolution; // degrees; if not 0, it sets the cells, dt and viscosity of a sphere
    int64_t steps;     // the step number at which to stop
    double duration;   // s; if not 0, it moves to `end_time`
    double end_time;   // s; if not 0, it sets `steps`
    double timeout;    // s

    struct {
        char file[HC_PATH_SIZE], restart[HC_PATH_SIZE];
    } init;
    struct {
        char file[HC_PATH_SIZE];
        int64_t every; // steps, or 0
    } output, checkpoint;
    bool cf_output;
    struct {
        char file[HC_PATH_SIZE];
        bool roofline;
        int64_t every; // steps between rows of progress, or 0 to choose
    } report;
    struct {
        char file[HC_PATH_SIZE];
        int spans; // of the whole job
    } trace;
    int ranks_per_node; // for `plan`
    struct {
        char from[HC_PATH_SIZE];   // reports, separated by commas
        double bandwidth, latency; // B/s, or 0 if not given; s, or negative if not given
    } estimate;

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
// Collective over the world, and fails on every rank or none. Ranks must agree on their settings.
bool hc_settings_load(hc_settings *settings, const char *fallback, int count,
                      char *const *arguments, hc_error *error);

// The last part of hc_settings_load, for settings that were parsed in another way.
bool hc_settings_apply(const hc_settings *settings, hc_error *error);

// The back end that those arguments will choose, for use before MPI starts.
hc_backend hc_settings_foresee_backend(int count, char *const *arguments);

// Fails with HC_EXIT_INPUT unless this rank's value of `what` is that of rank 0. Not collective.
bool hc_same_as_rank_0(const char *what, const char *own, const char *first, hc_error *error);

// As in `origin`, and whether that is not 0, for a key such as "grid.nx".
int hc_settings_origin(const hc_settings *settings, const char *key);
bool hc_settings_given(const hc_settings *settings, const char *key);

// If time.duration was given, sets `steps` so that a run from this clock ends then.
bool hc_settings_count_steps(hc_settings *settings, hc_clock from, hc_error *error);

// Makes a benchmark's problem of the settings, and changes them from those of a patch to those of
// all copies. The problem points into them. bench.fill is a share of plan.memory. Needs no MPI.
bool hc_settings_make_problem(hc_settings *settings, hc_problem *problem, int ranks,
                              hc_error *error);

// The same for the job that this world is to run. Without plan.memory, bench.fill is a share of the
// ranks' own memory. Collective over the world.
bool hc_settings_fit_problem(hc_settings *settings, hc_problem *problem, hc_error *error);

// Parsing, `halocline keys`, the reference page and the report all come from one table of keys.
typedef enum {
    HC_KEY_INT,
    HC_KEY_INT64,
    HC_KEY_FLOAT,
    HC_KEY_DOUBLE,
    HC_KEY_SWITCH,
    HC_KEY_CHOICE, // an enum
    HC_KEY_TEXT,   // such as a file name; `none` clears it
    HC_KEY_LIST,   // of whole numbers
    HC_KEY_REAL_LIST,
} hc_key_type;

typedef struct {
    const char *name;
    size_t offset, size; // of its member of hc_settings
    hc_key_type type;
    const char *help;
    const char *unit;
    double least, most;
    const char *const *choices; // in the order of the enum, then NULL
    const char *unset;          // a word for the default, such as "auto", if it is not a value
    bool required;              // it has no default
    bool same_answer;           // it changes no bit of the model's state
} hc_key;

extern const hc_key hc_keys[];
extern const int hc_key_count;

// Letter case does not count in names, and a hyphen or a space stands for an underscore.
bool hc_same_word(const char *a, const char *b);

// NULL if there is no such key.
const hc_key *hc_key_find(const char *name);

// The key that a misspelt name most likely stands for.
const hc_key *hc_key_nearest(const char *name);

// Stores a value given as text. The error says what is wrong with it, but not where it stands.
// `settings` is the struct in which the key's offset counts: for hc_keys, an hc_settings.
bool hc_key_set(const hc_key *key, void *settings, const char *value, hc_error *error);

// Text that hc_key_set would take, with the fewest digits that give the same bits.
typedef struct {
    char text[HC_MAX_WIDTHS * 10];
} hc_value;

hc_value hc_key_get(const hc_key *key, const hc_settings *settings);

// What the key takes, such as "on, off" or "1 to 4096".
hc_value hc_key_range(const hc_key *key);

// One "section.key = value" line for each key that shapes the answer, so the same on any partition
// and machine. For the caller to free.
char *hc_settings_text(const hc_settings *settings);

// Such a key says what a run starts from, how it goes on, or when it stops. Other keys have kind 0.
enum { HC_KEYS_OF_START = 1, HC_KEYS_OF_PHYSICS = 2, HC_KEYS_OF_END = 4, HC_ALL_KEYS = 7 };
unsigned hc_key_kind(const hc_key *key);

// This loop visits the keys of some kinds in which two such texts differ. A key that a text lacks,
// because it is newer than that text, has its default there.
//
//     for (hc_change change = {0}; hc_next_change(&change, before, after, HC_ALL_KEYS);)
typedef struct {
    const hc_key *key;
    hc_value before, after;
} hc_change;

bool hc_next_change(hc_change *change, const char *before, const char *after, unsigned kinds);
bool hc_same_settings(const char *a, const char *b, unsigned kinds);

// Gives the keys of the start their values in such a text, since a restart cannot change them. Only
// an init.file stays if there is one, because it still gives the forcing.
void hc_settings_keep_start(hc_settings *settings, const char *earlier);

enum { HC_MAX_DECK_BYTES = 1 << 20 };

typedef struct {
    bool named; // by the first argument
    size_t size;
    char bytes[HC_MAX_DECK_BYTES + 1]; // one more, to tell a file that is too large
} hc_deck_text;

// Gives every rank the bytes of the file or built-in deck that the argument `first` names, or if
// that is NULL or a key, those of the built-in `fallback`. `kind` is "deck" or "tender". Rank 0
// reads, so that a large job opens the file only once. Collective over the world.
bool hc_deck_fetch(hc_deck_text *deck, const char *kind, const char *first, const char *fallback,
                   hc_error *error);

// The built-in files of a kind, such as "billows, channel".
hc_value hc_built_in_names(const char *kind);

// The bytes are UTF-8, UTF-16 with a byte-order mark, or any superset of ASCII. Returns their text,
// for the caller to free, or NULL if they are not text.
char *hc_deck_decode(const char *bytes, size_t size);

// A heading of a deck, or a `key = value` line.
typedef struct {
    int number;
    const char *section; // the latest heading, or empty
    const char *name;    // such as "grid.nx"; NULL for a heading
    char *rest;          // what follows the = sign
} hc_deck_line;

typedef bool hc_deck_visitor(void *context, const hc_deck_line *line, hc_error *error);

// Visits each such line of such bytes, until one fails. The error then names `deck` and the line.
bool hc_deck_visit(const char *deck, const char *bytes, size_t size, hc_deck_visitor *visit,
                   void *context, hc_error *error);

// Sets a key from the rest of a line. `origin` is the line's number, or HC_FROM_ARGUMENT, and is
// kept in `earlier` to refuse a second line for the key.
bool hc_deck_assign(const hc_key *key, void *settings, int *earlier, char *rest, int origin,
                    hc_error *error);

// Reads such bytes into the settings. Errors name the line of `settings->deck`.
bool hc_deck_read(hc_settings *settings, const char *bytes, size_t size, hc_error *error);

// One `section.key=value`. It overrides the deck, which comes first, and earlier arguments.
bool hc_deck_override(hc_settings *settings, const char *argument, hc_error *error);

// Reads a number as people write it: 1e-4, 1.0d-4, 5 km, 2 h, 64 MiB.
// Gives the double nearest to the number in `unit`, which is "" for a pure number. A unit scales
// the decimal digits before they are rounded, so 0.7 km has the bits of 700.
bool hc_number_parse(const char *text, const char *unit, double *value, hc_error *error);
