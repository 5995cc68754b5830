// The team of threads does each item once, and goes on without a thread that is held up.
#include "grid/team.h"

#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>

#include <cmocka.h>

enum { THREADS = 3, MOST_ITEMS = 40, CALLS = 2000 };

static const hc_device cpu = {.settings = {.backend = HC_BACKEND_CPU, .threads = THREADS}};

typedef struct {
    int done[MOST_ITEMS], wrong;
    atomic_int busy[THREADS], shared_numbers;
} record;

static void count_item(void *context, int index, int thread) {
    record *r = context;
    if (atomic_fetch_add(&r->busy[thread], 1) != 0)
        r->shared_numbers++;
    r->done[index]++;
    atomic_fetch_sub(&r->busy[thread], 1);
}

static bool share_many_times(void *context, hc_error *error) {
    (void)error;
    record *r = context;
    for (int call = 0; call < CALLS; call++) {
        const int count = call % (MOST_ITEMS + 1);
        hc_team_share(&cpu, (hc_work){count, count_item, r});
        for (int n = 0; n < MOST_ITEMS; n++) {
            r->wrong += r->done[n] != (n < count);
            r->done[n] = 0;
        }
    }
    return r->wrong == 0;
}

static void each_item_is_done_once(void **state) {
    (void)state;
    record r = {0};
    assert_true(hc_with_team(&cpu, share_many_times, &r, NULL));
    assert_int_equal(r.shared_numbers, 0);
}

// Another thread's first item ends only when all the rest are done, those of its own run too.
static void hold_up_one_thread(void *context, int index, int thread) {
    static atomic_flag held = ATOMIC_FLAG_INIT;
    atomic_int *done = context;
    (void)index;
    if (thread > 0 && !atomic_flag_test_and_set(&held))
        while (*done < MOST_ITEMS - 1)
            sched_yield();
    sched_yield();
    ++*done;
}

static void the_others_take_over_from_a_thread_that_is_held_up(void **state) {
    (void)state;
    atomic_int done = 0;
    for (int call = 0; call < 20; call++) {
        done = 0;
        hc_team_share(&cpu, (hc_work){MOST_ITEMS, hold_up_one_thread, &done});
        assert_int_equal(done, MOST_ITEMS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_is_done_once),
        cmocka_unit_test(the_others_take_over_from_a_thread_that_is_held_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
