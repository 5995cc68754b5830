// The digest: 64 bits that stand for the whole state, whatever the partition or back end.
//
// It is the wrapping sum of a hash of (digest id, index, bits) over the wet points of every
// prognostic field, with -0 taken as +0. Calls are collective, and every rank gets the answer.
#pragma once

#include "physics/model.h"

uint64_t hc_digest(hc_model *model);

typedef struct {
    uint64_t first;  // the digest of the south-western copy
    int64_t wrong;   // how many copies differ from the expected digest
    bool wrong_here; // whether this rank holds a part of one of them
} hc_copy_digests;

// For a grid that repeats a patch of nx by ny cells: digests each copy with indices within the
// patch, as hc_digest would a grid of one. If `expected` is NULL, the first copy sets it.
hc_copy_digests hc_digest_copies(hc_model *model, int nx, int ny, const uint64_t *expected);
