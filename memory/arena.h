// An arena takes a few large allocations, called hunks, from the system and cuts aligned blocks
// from them. So a time step never has to ask the system for memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// GCC and Clang have different ways to say that AddressSanitizer is on.
#if defined(__SANITIZE_ADDRESS__)
#define HC_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HC_ADDRESS_SANITIZER
#endif
#endif

enum { HC_ALIGNMENT = 256 };

typedef struct {
    int64_t initial; // bytes of the first hunk; 0 for none, -1 to leave it to hc_arena_reserve
    int64_t hunk;    // smallest size of each later hunk, in bytes
    int64_t release; // wholly free hunks go back to the system while the arena holds more than this
    bool defragment; // before growing, replace wholly free hunks with one large one
} hc_arena_settings;

// Where hunks come from. `take` returns NULL when there is no more.
typedef struct {
    void *(*take)(void *context, size_t bytes);
    void (*give_back)(void *context, void *hunk, size_t bytes);
    void *context;
    void (*prepare)(void *context, void *hunk, size_t bytes); // for each new hunk, unless NULL
    void (*drain)(void *context); // waits for queued work before a hunk goes back, unless NULL
    bool on_device;               // queued work may still use a block that has been given back
} hc_arena_source;

typedef struct {
    const char *name;
    size_t used, peak; // bytes in blocks, now and at most
    size_t held;       // bytes in hunks
    int hunks;
    int64_t system_allocations;
} hc_arena_usage;

typedef struct hc_arena hc_arena;

// An arena never touches the memory that it hands out, so that memory may be a device's.
// It takes its first hunk when first used. The name is not copied.
hc_arena *hc_arena_create(const char *name, hc_arena_settings settings, hc_arena_source source);
void hc_arena_destroy(hc_arena *arena);

// Says that blocks of about this many bytes in all will follow, so that one hunk can hold them.
// Does nothing if the settings give an initial size.
void hc_arena_reserve(hc_arena *arena, size_t bytes);

// Says how many ranks share the problem, and how many bytes this arena will need if that is known
// (else 0), so that running out of memory can tell how many ranks would fit.
void hc_arena_expect(hc_arena *arena, int ranks, size_t bytes);

// An uninitialised block. Running out of memory is fatal, with exit status 3.
void *hc_arena_take(hc_arena *arena, size_t bytes);
void hc_arena_give_back(hc_arena *arena, void *block); // harmless on NULL

hc_arena_usage hc_arena_usage_of(const hc_arena *arena);

// Zeroed heap memory for small set-up records, released with free(). Running out is fatal.
void *hc_allocate(size_t count, size_t size);
