// An arena is one list of pieces, hunk after hunk and in address order within each. The list lives
// on the heap, apart from the memory that it describes.
#include "memory/arena.h"

#include "memory/error.h"

#include <stdlib.h>
#include <string.h>

#ifdef HC_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

enum { FIRST_CAPACITY = 256 };

typedef struct {
    char *start;
    size_t bytes;
    bool starts_hunk, in_use;
} piece;

struct hc_arena {
    hc_arena_settings settings;
    hc_arena_source source;
    hc_arena_usage usage;
    piece *pieces;
    int count, capacity;
    int ranks;
    size_t expected;
};

void *hc_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        hc_fatal(HC_EXIT_SYSTEM, "out of memory: no room on the heap for %zu items of %zu bytes",
                 count, size);
    return memory;
}

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

// Rounds up. A huge request stays huge and is refused, instead of overflowing to a small one.
static size_t aligned(size_t bytes) {
    const size_t spare = HC_ALIGNMENT - 1;
    return (bytes > SIZE_MAX - spare ? SIZE_MAX : larger(bytes, 1) + spare) & ~spare;
}

// Lets AddressSanitizer see overruns of a block, and uses of one that has been given back.
static void set_addressable(const hc_arena *arena, void *start, size_t bytes, bool addressable) {
#ifdef HC_ADDRESS_SANITIZER
    if (addressable && !arena->source.on_device)
        __asan_unpoison_memory_region(start, bytes);
    else if (!arena->source.on_device)
        __asan_poison_memory_region(start, bytes);
#else
    (void)arena, (void)start, (void)bytes, (void)addressable;
#endif
}

static void insert_piece(hc_arena *arena, int n, piece new_piece) {
    if (arena->count == arena->capacity) {
        arena->capacity *= 2;
        piece *pieces = hc_allocate(arena->capacity, sizeof(piece));
        memcpy(pieces, arena->pieces, arena->count * sizeof(piece));
        free(arena->pieces);
        arena->pieces = pieces;
    }
    memmove(&arena->pieces[n + 1], &arena->pieces[n], (arena->count++ - n) * sizeof(piece));
    arena->pieces[n] = new_piece;
}

static void remove_piece(hc_arena *arena, int n) {
    memmove(&arena->pieces[n], &arena->pieces[n + 1], (--arena->count - n) * sizeof(piece));
}

static bool ends_hunk(const hc_arena *arena, int n) {
    return n + 1 == arena->count || arena->pieces[n + 1].starts_hunk;
}

static void merge_with_next(hc_arena *arena, int n) {
    if (ends_hunk(arena, n) || arena->pieces[n].in_use || arena->pieces[n + 1].in_use)
        return;
    arena->pieces[n].bytes += arena->pieces[n + 1].bytes;
    remove_piece(arena, n + 1);
}

// The smallest free piece that is large enough, or -1.
static int best_fit(const hc_arena *arena, size_t bytes) {
    const piece *pieces = arena->pieces;
    int best = -1;
    for (int n = 0; n < arena->count; n++)
        if (!pieces[n].in_use && pieces[n].bytes >= bytes &&
            (best < 0 || pieces[n].bytes < pieces[best].bytes))
            best = n;
    return best;
}

static bool add_hunk(hc_arena *arena, size_t bytes) {
    char *start = arena->source.take(arena->source.context, bytes);
    if (!start)
        return false;
    if (arena->source.prepare)
        arena->source.prepare(arena->source.context, start, bytes);
    set_addressable(arena, start, bytes, false);
    insert_piece(arena, arena->count, (piece){start, bytes, .starts_hunk = true});
    arena->usage.held += bytes;
    arena->usage.hunks++;
    arena->usage.system_allocations++;
    return true;
}

// Gives back wholly free hunks, newest first, while the arena holds more than `keep` bytes. Returns
// the bytes given back.
static size_t release_hunks(hc_arena *arena, size_t keep) {
    const size_t before = arena->usage.held;
    for (int n = arena->count - 1; n >= 0 && arena->usage.held > keep; n--) {
        const piece hunk = arena->pieces[n];
        if (hunk.in_use || !hunk.starts_hunk || !ends_hunk(arena, n))
            continue;
        if (arena->source.drain)
            arena->source.drain(arena->source.context);
        set_addressable(arena, hunk.start, hunk.bytes, true);
        arena->source.give_back(arena->source.context, hunk.start, hunk.bytes);
        remove_piece(arena, n);
        arena->usage.held -= hunk.bytes;
        arena->usage.hunks--;
    }
    return before - arena->usage.held;
}

// The largest hunk that the source would still give. Only trying finds every limit: the GPU's,
// the operating system's and the job's.
static size_t room_left(const hc_arena *arena, size_t refused) {
    size_t granted = 0;
    while (refused - granted > larger(granted / 64, HC_ALIGNMENT)) {
        const size_t bytes = granted + (refused - granted) / 2;
        void *hunk = arena->source.take(arena->source.context, bytes);
        if (hunk) {
            arena->source.give_back(arena->source.context, hunk, bytes);
            granted = bytes;
        } else
            refused = bytes;
    }
    return granted;
}

static void fail_out_of_memory(const hc_arena *arena, size_t request) {
    const double mib = 1024.0 * 1024.0, used = (double)arena->usage.used;
    const double room = (double)larger(arena->usage.held + room_left(arena, request), 1);
    const double asked = used + (double)request, expected = (double)arena->expected;
    const double need = asked > expected ? asked : expected;
    // Halos do not shrink with the subdomain, hence the margin. Adding a half rounds up in print.
    const double ranks = 1.1 * arena->ranks * (need > room ? need / room : 1) + 0.5;
    hc_fatal(HC_EXIT_SYSTEM,
             "out of memory in the %s arena\n"
             "  A request for %zu bytes failed, with %.1f MiB in use.\n"
             "  This rank needs at least %.1f MiB there and can have %.1f MiB.\n"
             "  With that much each, about %.0f ranks would fit the problem (now %d).\n"
             "  Use more nodes or GPUs, or a smaller grid.",
             arena->usage.name, request, used / mib, need / mib, room / mib, ranks, arena->ranks);
}

// Returns the index of a free piece of at least this many bytes. Adds a hunk if there is none.
static int make_room(hc_arena *arena, size_t bytes) {
    const hc_arena_settings *settings = &arena->settings;
    if (arena->usage.system_allocations == 0 && settings->initial > 0 &&
        !add_hunk(arena, aligned(settings->initial)))
        hc_fatal(HC_EXIT_SYSTEM,
                 "out of memory in the %s arena\n"
                 "  The request for its first hunk, of %lld bytes, failed.\n"
                 "  Lower arena.%s_initial, or leave it out to fit the problem.",
                 arena->usage.name, (long long)settings->initial, arena->usage.name);
    const int fit = best_fit(arena, bytes);
    if (fit >= 0)
        return fit;
    const size_t released = settings->defragment ? release_hunks(arena, 0) : 0;
    if (!add_hunk(arena, larger(larger(bytes, released), aligned(settings->hunk)))) {
        release_hunks(arena, 0); // try once more, with the smallest hunk that will do
        if (!add_hunk(arena, bytes))
            fail_out_of_memory(arena, bytes);
    }
    return arena->count - 1;
}

hc_arena *hc_arena_create(const char *name, hc_arena_settings settings, hc_arena_source source) {
    hc_arena *arena = hc_allocate(1, sizeof *arena);
    *arena = (hc_arena){.settings = settings,
                        .source = source,
                        .usage.name = name,
                        .pieces = hc_allocate(FIRST_CAPACITY, sizeof(piece)),
                        .capacity = FIRST_CAPACITY,
                        .ranks = 1};
    return arena;
}

void hc_arena_destroy(hc_arena *arena) {
    if (!arena)
        return;
    for (int n = arena->count - 1; n >= 0; n--) {
        arena->pieces[n].in_use = false;
        merge_with_next(arena, n);
    }
    release_hunks(arena, 0);
    free(arena->pieces);
    free(arena);
}

void hc_arena_reserve(hc_arena *arena, size_t bytes) {
    if (arena->settings.initial < 0 && bytes > 0)
        make_room(arena, aligned(bytes));
}

void hc_arena_expect(hc_arena *arena, int ranks, size_t bytes) {
    arena->ranks = ranks;
    arena->expected = bytes;
}

void *hc_arena_take(hc_arena *arena, size_t bytes) {
    const size_t padded = aligned(bytes);
    const int n = make_room(arena, padded);
    const piece found = arena->pieces[n];
    if (found.bytes > padded)
        insert_piece(arena, n + 1, (piece){found.start + padded, found.bytes - padded});
    arena->pieces[n] = (piece){found.start, padded, found.starts_hunk, .in_use = true};
    arena->usage.used += padded;
    arena->usage.peak = larger(arena->usage.peak, arena->usage.used);
    set_addressable(arena, found.start, bytes, true);
    return found.start;
}

void hc_arena_give_back(hc_arena *arena, void *block) {
    if (!block)
        return;
    int n = arena->count - 1;
    while (n >= 0 && arena->pieces[n].start != block)
        n--;
    if (n < 0 || !arena->pieces[n].in_use)
        hc_fatal(HC_EXIT_SYSTEM, "the %s arena was given a block that it has not lent",
                 arena->usage.name);
    arena->pieces[n].in_use = false;
    arena->usage.used -= arena->pieces[n].bytes;
    set_addressable(arena, block, arena->pieces[n].bytes, false);
    merge_with_next(arena, n);
    if (n > 0)
        merge_with_next(arena, n - 1);
    release_hunks(arena, (size_t)arena->settings.release);
}

hc_arena_usage hc_arena_usage_of(const hc_arena *arena) {
    return arena->usage;
}
