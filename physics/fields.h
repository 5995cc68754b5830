// The table of fields: the one list of what the model holds.
//
// Allocation, halo groups, initial values, output, checkpoints, the digest, the budgets, the check
// for a blow-up, the benchmark's rewind and `halocline plan` are all loops over it. So a new field
// is an id here, a row in fields.c, and the kernel that advances it.
#pragma once

#include "memory/text.h"
#include "physics/settings.h"

// Files list their fields in this order. A new id may go anywhere.
typedef enum {
    HC_DEPTH,
    HC_ETA,
    HC_TRANSPORT_U,
    HC_TRANSPORT_V,
    HC_U,
    HC_V,
    HC_W,
    HC_DIAGNOSED_W,
    HC_PRESSURE,
    HC_SURFACE_PRESSURE,
    HC_OLD_TENDENCY_U,
    HC_OLD_TENDENCY_V,
    HC_OLD_TENDENCY_W,
    HC_TRACERS,
    HC_TEMPERATURE,
    HC_SALINITY,
    HC_PASSIVE,
    HC_OLD_TRACERS,
    HC_TAUX,
    HC_TAUY,
    HC_HEAT_FLUX,
    HC_TARGETS,
    HC_TARGET_TEMPERATURE,
    HC_TARGET_SALINITY,
    HC_ADDED_BY_SOURCES,
    HC_MEAN_TRANSPORT_U,
    HC_MEAN_TRANSPORT_V,
    HC_BAROTROPIC_FORCING_U,
    HC_BAROTROPIC_FORCING_V,
    HC_NEXT_U,
    HC_NEXT_V,
    HC_NEXT_W,
    HC_NEXT_TRACERS,
    HC_VERTICAL_MIXING,
    HC_COLUMN_TERMS,
    HC_FIELD_COUNT
} hc_field_id;

// Where in a cell of the C grid a value lives.
typedef enum { HC_CENTRE, HC_WEST_FACE, HC_SOUTH_FACE, HC_TOP_FACE } hc_location;

// The fields of one group travel in the same messages.
typedef enum { HC_NO_HALO, HC_TRACER_HALO, HC_VELOCITY_HALO, HC_HALO_GROUPS } hc_halo_id;

// What a field takes part in. These are bits.
enum {
    HC_STORED = 1 << 0,     // it has storage of its own
    HC_PROGNOSTIC = 1 << 1, // a part of the state: digested, checked, and rewound by the benchmark
    HC_FORCING = 1 << 2,    // given at the start, like the state, and never changed
    HC_STARTS_AT_ZERO = 1 << 3,
    HC_IN_INITIAL_FILE = 1 << 4,
    HC_IN_OUTPUT = 1 << 5,
    HC_IN_CHECKPOINT = 1 << 6,
    HC_IN_BUDGET = 1 << 7, // its volume integral changes only through sources
    // Every file of format version 1 has it, so a file without it is damaged. A later field lacks
    // this bit, and takes its initial value when an older file is read.
    HC_IN_FORMAT_1 = 1 << 8,
};

typedef struct {
    const char *name; // in files and messages
    hc_location location;
    bool has_levels; // 3-D
    unsigned roles;
    hc_halo_id halo;

    // How many arrays it has, where 0 means that its option is off. NULL stands for `count`.
    int (*members)(const hc_model_settings *settings);
    int count;     // a fixed number of arrays; one if it is left out
    bool numbered; // its members are called name_1, name_2, and so on

    // A field without storage is a view of another's members, from `first_member` on.
    hc_field_id view_of;
    int first_member;

    double initial;     // where neither a scene nor a file gives a value
    double limit;       // no ocean comes near this size, so a greater value is a blow-up
    int digest_id;      // of its first member. Released digests depend on it, so it never changes
    const char *budget; // the name of its check, if that is not its own name
    const char *units, *long_name, *standard_name; // by the CF conventions
} hc_field_row;

extern const hc_field_row hc_field_table[HC_FIELD_COUNT];

int hc_field_members(hc_field_id id, const hc_model_settings *settings);
int hc_field_levels(hc_field_id id, const hc_model_settings *settings);

// The field that holds w in this model.
static inline hc_field_id hc_w_of(const hc_model_settings *settings) {
    return hc_is_hydrostatic(settings) ? HC_DIAGNOSED_W : HC_W;
}

// One member of one field. This loop visits all that have any of some roles:
//
//     for (hc_variable v = {0}; hc_next_variable(&v, settings, HC_IN_OUTPUT);)
typedef struct {
    const hc_field_row *row;
    hc_field_id id;
    int member;
} hc_variable;

bool hc_next_variable(hc_variable *variable, const hc_model_settings *settings, unsigned roles);

// Such as "eta" or "passive_2". Files put '_' before a member's number, and messages a space.
hc_label hc_variable_name(hc_variable variable, char separator);
