// The table of keys, from which come parsing, `halocline keys`, the reference page and the report.
// It also declares the readers of decks and numbers.
#pragma once

#include "app/settings/settings.h"

typedef enum {
    HC_KEY_INT,
    HC_KEY_INT64,
    HC_KEY_FLOAT,
    HC_KEY_DOUBLE,
    HC_KEY_SWITCH,
    HC_KEY_CHOICE, // an enum
    HC_KEY_TEXT,   // such as a file name; `none` clears it
    HC_KEY_LIST,   // of whole numbers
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

// NULL if there is no such key.
const hc_key *hc_key_find(const char *name);

// The key that a misspelt name most likely stands for.
const hc_key *hc_key_nearest(const char *name);

// Stores a value given as text. The error says what is wrong with it, but not where it stands.
bool hc_key_set(const hc_key *key, hc_settings *settings, const char *value, hc_error *error);

// Text that hc_key_set would take, with the fewest digits that give the same bits.
typedef struct {
    char text[HC_MAX_WIDTHS * 10];
} hc_value;

hc_value hc_key_get(const hc_key *key, const hc_settings *settings);

// What the key takes, such as "on, off" or "1 to 4096".
hc_value hc_key_range(const hc_key *key);

enum { HC_MAX_DECK_BYTES = 1 << 20 };

// The bytes are UTF-8, UTF-16 with a byte-order mark, or any superset of ASCII. Errors name the
// line of `settings->deck`.
bool hc_deck_read(hc_settings *settings, const char *bytes, size_t size, hc_error *error);

// One `section.key=value`. It overrides the deck, which comes first, and earlier arguments.
bool hc_deck_override(hc_settings *settings, const char *argument, hc_error *error);

// Reads a number as people write it: 1e-4, 1.0d-4, 5 km, 2 h, 64 MiB.
// Gives the double nearest to the number in `unit`, which is "" for a pure number. A unit scales
// the decimal digits before they are rounded, so 0.7 km has the bits of 700.
bool hc_number_parse(const char *text, const char *unit, double *value, hc_error *error);
