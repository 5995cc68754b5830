// Runs steps on message_arena's arena, under a model of an MPI library's registration cache.
// ranks: 1
#include "docs/course/checks/harness.h"

#include <stdlib.h>

enum { STEPS = 10, MAX_HUNKS = 64 };

typedef struct {
    void *start;
    size_t bytes;
    bool registered;
} allocation;

static allocation live[MAX_HUNKS];
static int registrations;
static size_t held, peak_held;

static allocation *allocation_at(const void *address) {
    for (allocation *a = live; a < live + MAX_HUNKS; a++)
        if (address == a->start || (uintptr_t)address - (uintptr_t)a->start < a->bytes)
            return a;
    hc_fatal(HC_EXIT_CHECK, "a block is not from the arena, or the arena has too many hunks");
}

static void *take(void *context, size_t bytes) {
    (void)context;
    allocation *unused = allocation_at(NULL);
    *unused = (allocation){hc_allocate(1, bytes), bytes, false};
    held += bytes;
    peak_held = held > peak_held ? held : peak_held;
    return unused->start;
}

// The library forgets memory that is freed, because its address may later refer to other pages.
static void give_back(void *context, void *hunk, size_t bytes) {
    (void)context;
    *allocation_at(hunk) = (allocation){0};
    held -= bytes;
    free(hunk);
}

void send_block(const void *block) {
    allocation *hunk = allocation_at(block);
    registrations += !hunk->registered;
    hunk->registered = true;
}

static void exchange_together(hc_arena *arena, const size_t *bytes, int exchanges) {
    void *block[4];
    for (int n = 0; n < 2 * exchanges; n++) {
        block[n] = hc_arena_take(arena, bytes[n / 2]);
        send_block(block[n]);
    }
    for (int n = 0; n < 2 * exchanges; n++)
        hc_arena_give_back(arena, block[n]);
}

static void try_sizes(const size_t bytes[3]) {
    say("Messages of %zu, %zu and %zu bytes:\n", bytes[0], bytes[1], bytes[2]);
    peak_held = 0;
    hc_arena *arena = message_arena((hc_arena_source){take, give_back}, bytes);
    const size_t kept = hc_arena_usage_of(arena).used;
    registrations = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_together(arena, bytes, 2);
        exchange_together(arena, bytes + 2, 1);
    }
    const size_t need = hc_arena_usage_of(arena).peak - kept;
    require(registrations == 0, "registrations in %d steps: %d", STEPS, registrations);
    require(peak_held <= need + need / 10, "%zu bytes held, within 10%% of the %zu in use at once",
            peak_held, need);
    hc_arena_destroy(arena);
}

void check(void) {
    try_sizes((size_t[]){40000, 9000, 30000});
    try_sizes((size_t[]){20000, 5000, 70000});
}
