// Arenas, over a source that hands out addresses which fault when touched.
#include "memory/arena.h"
#include "verify/tests/support/fatal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

static const size_t kib = 1024, mib = 1 << 20;

enum { MOST_HUNKS = 1024, SLOTS = 400 };

typedef struct {
    char *start;
    size_t bytes;
} extent;

static struct {
    extent hunk[MOST_HUNKS];
    int count;
    size_t held, limit;
} machine;

static void *take(void *context, size_t bytes) {
    (void)context;
    if (bytes > machine.limit - machine.held)
        return NULL;
    assert_true(machine.count < MOST_HUNKS);
    char *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    machine.hunk[machine.count++] = (extent){start, bytes};
    machine.held += bytes;
    return start;
}

static void give_back(void *context, void *hunk, size_t bytes) {
    (void)context;
    int n = 0;
    while (n < machine.count && machine.hunk[n].start != hunk)
        n++;
    assert_true(n < machine.count);
    assert_int_equal(machine.hunk[n].bytes, bytes);
    machine.hunk[n] = machine.hunk[--machine.count];
    machine.held -= bytes;
    munmap(hunk, bytes);
}

static hc_arena *arena_with(int64_t initial, size_t hunk, int64_t release, bool defragment) {
    machine.limit = 1024 * mib;
    return hc_arena_create("device", (hc_arena_settings){initial, hunk, release, defragment},
                           (hc_arena_source){take, give_back});
}

static void destroy_without_leak(hc_arena *arena) {
    hc_arena_destroy(arena);
    assert_int_equal(machine.count, 0);
}

static size_t draw(uint64_t *seed, size_t below) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % below;
}

static size_t padded(size_t bytes) {
    return bytes ? (bytes + HC_ALIGNMENT - 1) / HC_ALIGNMENT * HC_ALIGNMENT : HC_ALIGNMENT;
}

static bool inside_one_hunk(extent block) {
    for (int n = 0; n < machine.count; n++)
        if (block.start >= machine.hunk[n].start &&
            block.start + block.bytes <= machine.hunk[n].start + machine.hunk[n].bytes)
            return true;
    return false;
}

static void churn(hc_arena *arena, uint64_t seed) {
    extent live[SLOTS] = {{0}};
    size_t used = 0, peak = 0;
    for (int round = 0; round < 3000; round++) {
        extent *slot = &live[draw(&seed, SLOTS)];
        if (slot->start) {
            assert_true(inside_one_hunk(*slot)); // still: its hunk was not released under it
            hc_arena_give_back(arena, slot->start);
            used -= slot->bytes;
            *slot = (extent){0};
        } else {
            const size_t bytes = draw(&seed, (size_t)1 << draw(&seed, 19));
            const extent block = {hc_arena_take(arena, bytes), padded(bytes)};
            assert_int_equal((uintptr_t)block.start % HC_ALIGNMENT, 0);
            assert_true(inside_one_hunk(block));
            for (const extent *other = live; other < live + SLOTS; other++)
                assert_true(!other->start || other->start + other->bytes <= block.start ||
                            block.start + block.bytes <= other->start);
            *slot = block;
            used += block.bytes;
            peak = used > peak ? used : peak;
        }
        const hc_arena_usage usage = hc_arena_usage_of(arena);
        assert_true(usage.used == used && usage.peak == peak);
        assert_true(usage.held == machine.held && usage.hunks == machine.count);
    }
    for (int n = 0; n < SLOTS; n++)
        hc_arena_give_back(arena, live[n].start);
    assert_int_equal(hc_arena_usage_of(arena).used, 0);
}

// Only if all free neighbours have merged can each hunk be had again as one block.
static void assert_hunks_are_whole(hc_arena *arena) {
    const hc_arena_usage before = hc_arena_usage_of(arena);
    for (int n = 0; n < before.hunks; n++)
        hc_arena_take(arena, machine.hunk[n].bytes);
    assert_int_equal(hc_arena_usage_of(arena).system_allocations, before.system_allocations);
    assert_int_equal(hc_arena_usage_of(arena).used, before.held);
}

static void random_use_never_overlaps_misaligns_or_leaks(void **state) {
    (void)state;
    const int64_t initials[] = {-1, 0, 1000003}, releases[] = {0, 1 << 20, INT64_MAX};
    for (int seed = 0; seed < 36; seed++) {
        const int64_t release = releases[seed / 3 % 3];
        hc_arena *arena =
            arena_with(initials[seed % 3], seed / 9 % 2 ? 100000 : 0, release, seed / 18);
        churn(arena, seed);
        assert_true(machine.held <= (size_t)release);
        assert_hunks_are_whole(arena);
        destroy_without_leak(arena);
    }
}

// Five hunks of 64 KiB, of which all but the third are free.
static hc_arena *scattered(bool defragment, void *block[5]) {
    hc_arena *arena = arena_with(0, 64 * kib, INT64_MAX, defragment);
    for (int n = 0; n < 5; n++)
        block[n] = hc_arena_take(arena, 64 * kib);
    for (int n = 0; n < 5; n++)
        if (n != 2)
            hc_arena_give_back(arena, block[n]);
    return arena;
}

static void defragmentation_makes_scattered_hunks_one(void **state) {
    (void)state;
    void *block[5];
    hc_arena *arena = scattered(true, block);
    char *large = hc_arena_take(arena, 100 * kib);
    assert_int_equal(machine.count, 2);
    assert_true(inside_one_hunk((extent){large, 256 * kib}));
    assert_true(inside_one_hunk((extent){block[2], 64 * kib}));
    assert_int_equal(machine.held, 320 * kib);
    destroy_without_leak(arena);
}

static void without_defragmentation_no_address_changes(void **state) {
    (void)state;
    void *block[5];
    hc_arena *arena = scattered(false, block);
    hc_arena_take(arena, 100 * kib);
    assert_int_equal(machine.count, 6);
    for (int n = 0; n < 5; n++)
        if (n != 2)
            assert_ptr_equal(hc_arena_take(arena, 64 * kib), block[n]);
    destroy_without_leak(arena);
}

static void a_reservation_is_one_hunk_unless_a_size_is_set(void **state) {
    (void)state;
    const int64_t initials[] = {-1, 0, 6 << 20}, hunks[] = {1, 10, 5};
    for (int n = 0; n < 3; n++) {
        hc_arena *arena = arena_with(initials[n], kib, INT64_MAX, true);
        assert_int_equal(machine.count, 0);
        hc_arena_reserve(arena, 10 * mib);
        for (int block = 0; block < 10; block++)
            hc_arena_take(arena, mib);
        assert_int_equal(hc_arena_usage_of(arena).system_allocations, hunks[n]);
        destroy_without_leak(arena);
    }
}

static void free_hunks_go_back_down_to_the_threshold(void **state) {
    (void)state;
    hc_arena *arena = arena_with(0, mib, 2 << 20, false);
    void *block[4];
    for (int n = 0; n < 4; n++)
        block[n] = hc_arena_take(arena, mib);
    for (int n = 0; n < 4; n++) {
        hc_arena_give_back(arena, block[n]);
        assert_int_equal(machine.count, n == 0 ? 3 : 2);
    }
    destroy_without_leak(arena);
}

static void the_last_memory_is_used_before_giving_up(void **state) {
    (void)state;
    hc_arena *arena = arena_with(0, 8 * mib, INT64_MAX, false);
    machine.limit = 10 * mib;
    hc_arena_give_back(arena, hc_arena_take(arena, 8 * mib));
    assert_true(inside_one_hunk((extent){hc_arena_take(arena, 9 * mib), 9 * mib}));
    assert_true(inside_one_hunk((extent){hc_arena_take(arena, mib), mib}));
    destroy_without_leak(arena);
}

static void need_ten_times_the_memory(void) {
    hc_arena *arena = arena_with(0, mib, INT64_MAX, true);
    machine.limit = 100 * mib;
    hc_arena_expect(arena, 4, 1000 * mib);
    hc_arena_take(arena, 60 * mib);
    hc_arena_take(arena, 50 * mib);
}

static void ask_for_everything(void) {
    hc_arena_take(arena_with(0, mib, INT64_MAX, true), SIZE_MAX - 1);
}

static void start_too_large(void) {
    hc_arena_take(arena_with(INT64_MAX, mib, INT64_MAX, true), 1);
}

static void running_out_names_the_arena_the_request_and_the_ranks(void **state) {
    (void)state;
    const hc_error outcome = hc_outcome_of(need_ten_times_the_memory);
    assert_int_equal(outcome.status, HC_EXIT_SYSTEM);
    assert_non_null(strstr(outcome.text, "the device arena"));
    assert_non_null(strstr(outcome.text, "52428800 bytes"));
    assert_non_null(strstr(outcome.text, "about "));
    assert_in_range(strtol(strstr(outcome.text, "about ") + 6, NULL, 10), 40, 46);
    assert_int_equal(hc_outcome_of(ask_for_everything).status, HC_EXIT_SYSTEM);
    assert_non_null(strstr(hc_outcome_of(start_too_large).text, "arena.device_initial"));
}

static void give_back_twice(void) {
    hc_arena *arena = arena_with(0, mib, INT64_MAX, true);
    void *block = hc_arena_take(arena, 1);
    hc_arena_give_back(arena, block);
    hc_arena_give_back(arena, block);
}

static void a_block_cannot_be_given_back_twice(void **state) {
    (void)state;
    assert_non_null(strstr(hc_outcome_of(give_back_twice).text, "has not lent"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_never_overlaps_misaligns_or_leaks),
        cmocka_unit_test(defragmentation_makes_scattered_hunks_one),
        cmocka_unit_test(without_defragmentation_no_address_changes),
        cmocka_unit_test(a_reservation_is_one_hunk_unless_a_size_is_set),
        cmocka_unit_test(free_hunks_go_back_down_to_the_threshold),
        cmocka_unit_test(the_last_memory_is_used_before_giving_up),
        cmocka_unit_test(running_out_names_the_arena_the_request_and_the_ranks),
        cmocka_unit_test(a_block_cannot_be_given_back_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
