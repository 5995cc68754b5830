// Shares items of work among a rank's threads, by work stealing.
#include "grid/team.h"

#include "memory/timer.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>
#else
static int omp_get_thread_num(void) {
    return 0;
}
#endif

// A waiting thread first keeps its core, then offers it to other processes, and at last sleeps.
static const double SPIN_SECONDS = 50e-6, YIELD_SECONDS = 20e-3;
enum { SLEEP_MICROSECONDS = 200 };

// The items that a thread has left: the first in the upper half of the word, the end in the lower.
typedef struct {
    _Alignas(64) _Atomic uint64_t items;
} run;

static struct {
    int threads; // 0 outside hc_with_team
    run *runs;
    hc_work work;                    // read only by a thread that has claimed one of its items
    _Alignas(64) atomic_uint posted; // counts the calls of hc_team_share
    atomic_bool dismissed;
    _Alignas(64) atomic_int unfinished;
} team;

// Takes the first item of a thread's own run, or the last of another's. Returns -1 if it is empty.
static int claim(run *from, bool own) {
    uint64_t items = atomic_load(&from->items);
    while (items >> 32 < (uint32_t)items)
        if (atomic_compare_exchange_weak(&from->items, &items,
                                         own ? items + ((uint64_t)1 << 32) : items - 1))
            return own ? (int)(items >> 32) : (int)(uint32_t)items - 1;
    return -1;
}

static void take_items(int thread) {
    for (int n = 0; n < team.threads && atomic_load(&team.unfinished) > 0; n++) {
        int done = 0;
        for (int index; (index = claim(&team.runs[(thread + n) % team.threads], n == 0)) >= 0;) {
            team.work.item(team.work.context, index, thread);
            done++;
        }
        if (done > 0)
            atomic_fetch_sub(&team.unfinished, done);
    }
}

static void wait_a_little(double since) {
    const double waited = hc_now() - since;
    if (waited > YIELD_SECONDS)
        usleep(SLEEP_MICROSECONDS);
    else if (waited > SPIN_SECONDS)
        sched_yield();
}

static void stand_by(int thread) {
    unsigned seen = 0;
    for (double since = hc_now(); !atomic_load(&team.dismissed); wait_a_little(since))
        if (atomic_load(&team.posted) != seen) {
            seen = atomic_load(&team.posted);
            take_items(thread);
            since = hc_now();
        }
}

static int threads_of(const hc_device *device) {
    return device->settings.backend == HC_BACKEND_CPU ? device->settings.threads : 1;
}

bool hc_with_team(const hc_device *device, hc_lead *lead, void *context, hc_error *error) {
    const int threads = threads_of(device);
    if (threads == 1 || team.threads > 0)
        return lead(context, error);
    bool result = false;
    run runs[threads];
    for (int n = 0; n < threads; n++)
        atomic_init(&runs[n].items, 0);
    team.threads = threads;
    team.runs = runs;
    atomic_store(&team.posted, 0);
    atomic_store(&team.dismissed, false);
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0) {
        result = lead(context, error);
        atomic_store(&team.dismissed, true);
    } else {
        stand_by(omp_get_thread_num());
    }
    team.threads = 0;
    team.runs = NULL;
    return result;
}

static bool lead_work(void *work, hc_error *error) {
    (void)error;
    team.work = *(const hc_work *)work;
    const uint64_t count = team.work.count, threads = team.threads;
    atomic_store(&team.unfinished, team.work.count);
    for (uint64_t n = 0; n < threads; n++)
        atomic_store(&team.runs[n].items, (count * n + threads - 1) / threads << 32 |
                                              (count * (n + 1) + threads - 1) / threads);
    atomic_fetch_add(&team.posted, 1);
    take_items(0);
    for (const double since = hc_now(); atomic_load(&team.unfinished) > 0;)
        wait_a_little(since);
    return true;
}

void hc_team_share(const hc_device *device, hc_work work) {
    if (threads_of(device) > 1 && work.count > 1)
        hc_with_team(device, lead_work, &work, NULL);
    else
        for (int index = 0; index < work.count; index++)
            work.item(work.context, index, 0);
}
