// The lineage of a run: what it began from, and by which rules it went on from which step.
//
//     0 state 9f2c41d07be3a655
//     0 rules 03b7e1aa5c90d412
//     500 rules 77d0c2f19a4e8b36
//
// The model gives the same bits from the same state and rules. So two runs have the same records up
// to the step of the first line in which their lineages differ.
#include "app/files/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 48 };

static uint64_t hash_fields(const hc_model *model, unsigned roles) {
    const MPI_Comm comm = model->domain->comm;
    uint64_t sum = 0;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, roles);) {
        if (hc_is_left_out(model, v.id))
            continue;
        const hc_field field = hc_model_field(model, v.id, v.member);
        for (hc_slab slab = hc_slab_begin(comm, model->grid.place, field.levels);
             hc_slab_next(&slab);) {
            hc_field_download(model->device, &field, slab.first, slab.count, 0, slab.values);
            sum += hc_checksum_slab(&slab, v.row->name, v.member, sizeof(hc_real));
        }
    }
    const hc_slab floor = {model->grid.place, .count = 1, .values = model->grid.wet_levels};
    sum += hc_checksum_slab(&floor, "depth", 0, sizeof(int));
    hc_allreduce(comm, &sum, 1, MPI_UINT64_T, MPI_SUM);
    return sum;
}

// Only keys that differ from their defaults count, so a key that a later version adds changes
// nothing. The forcing counts as it stands in the fields, whether a scene or a file gave it.
static uint64_t hash_rules(uint64_t forcing, const char *settings, hc_fault fault) {
    uint64_t hash = forcing;
    for (hc_change change = {0}; hc_next_change(&change, "", settings, HC_KEYS_OF_PHYSICS);)
        hash = hc_checksum_text(hc_checksum_text(hash, change.key->name), change.after.text);
    if (fault == HC_FAULT_LEAK || fault == HC_FAULT_BIT_FLIP)
        hash = hc_checksum_text(hash, hc_fault_names[fault]);
    return hash;
}

// Adds a line, unless these are the rules that hold already.
static void add_rules(char *lineage, size_t room, int64_t step, uint64_t hash) {
    char rules[LINE_BYTES];
    const size_t length = strlen(lineage);
    const size_t own = (size_t)snprintf(rules, sizeof rules, " rules %016" PRIx64 "\n", hash);
    if (length < own || strcmp(lineage + length - own, rules) != 0)
        hc_append(lineage, room, "%" PRId64 "%s", step, rules);
}

// The history before a checkpoint that has no lineage is unknown, but for its last rules.
char *hc_lineage_of(hc_model *model, const char *settings, hc_fault fault,
                    const hc_origin *origin) {
    const char *earlier = origin ? origin->identity.lineage : "";
    const size_t room = strlen(earlier) + 3 * (size_t)LINE_BYTES;
    const int64_t step = model->clock.step;
    char *lineage = strcpy(hc_allocate(room, 1), earlier);
    hc_model_settle(model);
    const uint64_t forcing = hash_fields(model, HC_FORCING);
    if (!*earlier)
        hc_append(lineage, room, "%" PRId64 " state %016" PRIx64 "\n", step,
                  hash_fields(model, HC_PROGNOSTIC));
    if (!*earlier && origin)
        add_rules(lineage, room, step,
                  hash_rules(forcing, origin->identity.settings, HC_FAULT_NONE));
    add_rules(lineage, room, step, hash_rules(forcing, settings, fault));
    return lineage;
}

bool hc_lineage_changes_rules(const char *lineage) {
    const char *first = strstr(lineage, "rules");
    return first && strstr(first + 1, "rules");
}

static int64_t step_of(const char *line) {
    return *line ? strtoll(line, NULL, 10) : INT64_MAX;
}

bool hc_lineages_share(const char *a, const char *b, int64_t *last_step) {
    if (!*a || !*b || step_of(a) != step_of(b))
        return false;
    size_t line = 0;
    for (size_t n = 0; a[n] && a[n] == b[n]; n++)
        if (a[n] == '\n')
            line = n + 1;
    const int64_t ends[] = {step_of(a + line), step_of(b + line)};
    *last_step = line == 0 ? -1 : ends[ends[1] < ends[0]];
    return true;
}
