// The stand-in's kernels. The threads of a block are coroutines that yield at barriers and at the
// functions of a warp. The compiler shows each of their loads and stores to this file.
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks

#include "verify/tests/stand_in/launch.h"

#include "grid/maths.h"
#include "verify/tests/stand_in/internal.h"

#include <setjmp.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, MOST_THREADS_IN_Z = 64, MOST_BLOCKS_IN_Y = 65535 };
enum { PRIME = 1031 }; // above any count of threads, so that steps of this size visit them all
enum { ARGUMENT_BYTES = 4096, STACK_BYTES = 1 << 16, FINISHED = 0, FAULTY_LAUNCH = 64 };
enum { WARP = 32, AT_ACTIVE_LANES = -1, AT_MATCH = -2, AT_REDUCE = -3 }; // places beside barriers

typedef struct {
    const char *name;
    void (*thread)(const void *arguments);
    dim3 grid, block;
    int device;
    size_t bytes;
    _Alignas(16) char arguments[ARGUMENT_BYTES];
} launch;

_Static_assert(sizeof(launch) <= HC_TASK_BYTES, "a launch is one task");

typedef struct {
    jmp_buf resume;
    bool started;
    _Alignas(16) char stack[STACK_BYTES];
} coroutine;

// The barrier or the function of a warp at which a thread waits, and what it has brought there.
typedef struct {
    int place;
    unsigned value;
} stop;

stand_in_indices stand_in_index;

static stop stops[MOST_THREADS], last_stops[MOST_THREADS]; // the second as the last round left them

static coroutine threads[MOST_THREADS], *running;
static const launch *kernel;
static jmp_buf scheduler;

// The linker gives these: all shared memory, and the program's code and constants.
extern char __start_stand_in_shared[] __attribute__((weak));
extern char __stop_stand_in_shared[] __attribute__((weak));
extern char __executable_start[], __data_start[];

static size_t shared_bytes(void) {
    return (size_t)(__stop_stand_in_shared - __start_stand_in_shared);
}

void stand_in_barrier(int place) {
    stops[running - threads].place = place;
    if (!_setjmp(running->resume))
        _longjmp(scheduler, 1);
}

// Waits a round. Returns the lanes of this warp that came to the same place, and their stops.
static unsigned meet(int place, unsigned lanes, unsigned value, const stop **warp) {
    stops[running - threads].value = value;
    stand_in_barrier(place);
    *warp = last_stops + (running - threads) / WARP * WARP;
    unsigned met = 0;
    for (int lane = 0; lane < WARP; lane++)
        met |= (unsigned)((*warp)[lane].place == place) << lane;
    if (lanes & ~met)
        hc_fatal(HC_EXIT_SYSTEM, "stand-in: in %s, a warp's function names a lane that is absent",
                 kernel->name);
    return met;
}

unsigned stand_in_active_lanes(void) {
    const stop *warp;
    return meet(AT_ACTIVE_LANES, 0, 0, &warp);
}

unsigned stand_in_match_any(unsigned lanes, unsigned value) {
    const stop *warp;
    meet(AT_MATCH, lanes, value, &warp);
    unsigned equal = 0;
    for (int lane = 0; lane < WARP; lane++)
        equal |= (unsigned)(warp[lane].value == value) << lane;
    return equal & lanes;
}

unsigned stand_in_reduce_add(unsigned lanes, unsigned value) {
    const stop *warp;
    meet(AT_REDUCE, lanes, value, &warp);
    unsigned sum = 0;
    for (int lane = 0; lane < WARP; lane++)
        sum += lanes >> lane & 1 ? warp[lane].value : 0;
    return sum;
}

static void run_thread(void) {
    for (;;) {
        kernel->thread(kernel->arguments);
        stand_in_barrier(FINISHED);
    }
}

// Only a thread's first turn needs a context. Each switch of those would be a system call.
static void start(coroutine *thread) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = STACK_BYTES};
    makecontext(&context, run_thread, 0);
    thread->started = true;
    setcontext(&context);
}

static void give_turn(coroutine *thread) {
    running = thread;
    if (_setjmp(scheduler))
        running = NULL;
    else if (thread->started)
        _longjmp(thread->resume, 1);
    else
        start(thread);
}

static dim3 index_in(dim3 size, uint64_t n) {
    if (n < size.x) // divisions would take a third of the time
        return (dim3){n, 0, 0};
    return (dim3){n % size.x, n / size.x % size.y, n / size.x / size.y};
}

static uint64_t volume(dim3 size) {
    return (uint64_t)size.x * size.y * size.z;
}

// The threads take their turns in a new order each time: all of them, or those at a warp's
// function. Returns whether any has stopped at such a function.
static bool run_round(bool all) {
    static uint64_t rounds;
    const uint64_t random = hc_hash(++rounds), count = volume(kernel->block);
    const uint64_t stride = (random >> 63 ? PRIME : PRIME * (count - 1)) % count;
    bool in_warp = false;
    for (uint64_t turn = 0, n = random % count; turn < count && !stand_in_is_broken(); turn++) {
        n = n + stride < count ? n + stride : n + stride - count;
        if (all || stops[n].place < 0) {
            threadIdx = index_in(kernel->block, n);
            give_turn(&threads[n]);
            in_warp |= stops[n].place < 0;
        }
    }
    return in_warp && !stand_in_is_broken();
}

// Returns whether the block has ended.
static bool run_to_barrier(void) {
    const uint64_t count = volume(kernel->block);
    for (bool all = true; run_round(all); all = false)
        memcpy(last_stops, stops, (count + WARP - 1) / WARP * WARP * sizeof *stops);
    for (unsigned n = 1; n < count; n++)
        if (stops[n].place != stops[0].place && !stand_in_is_broken())
            hc_fatal(HC_EXIT_SYSTEM, "stand-in: in %s, threads 0 and %u wait at different barriers",
                     kernel->name, n);
    return stand_in_is_broken() || stops[0].place == FINISHED;
}

// Returns whether the kernel is lost.
static bool inject_fault(void) {
    static int launches;
    if (++launches % FAULTY_LAUNCH != 0)
        return false;
    while (stand_in_fault_is("hang"))
        sleep(1);
    if (stand_in_fault_is("ecc"))
        stand_in_break(API_EITHER(ErrorECCUncorrectable, ErrorECCNotCorrectable),
                       "%s met the error that STAND_IN_FAULT asks for", kernel->name);
    return stand_in_fault_is("lost_kernel");
}

// Blocks run backwards, and their shared memory starts as NaN.
static void run_grid(const void *payload) {
    kernel = payload;
    if (stand_in_is_broken() || inject_fault())
        return;
    gridDim = kernel->grid;
    blockDim = kernel->block;
    for (uint64_t n = volume(kernel->grid); n-- > 0 && !stand_in_is_broken();) {
        blockIdx = index_in(kernel->grid, n);
        if (shared_bytes() > 0)
            memset(__start_stand_in_shared, 0xff, shared_bytes());
        while (!run_to_barrier())
            continue;
    }
}

static bool is_within_limits(dim3 grid, dim3 block) {
    const bool block_fits = block.x <= MOST_THREADS && block.y <= MOST_THREADS &&
                            block.z <= MOST_THREADS_IN_Z && volume(block) <= MOST_THREADS;
    const uint64_t most_blocks = API_IS_HIP && block.x ? UINT32_MAX / block.x : INT32_MAX;
    const bool grid_fits =
        grid.x <= most_blocks && grid.y <= MOST_BLOCKS_IN_Y && grid.z <= MOST_BLOCKS_IN_Y;
    return block_fits && grid_fits && volume(block) > 0 && volume(grid) > 0;
}

void stand_in_launch(const char *name, void (*thread)(const void *arguments), dim3 grid, dim3 block,
                     void *stream, const void *arguments, size_t bytes) {
    if (!is_within_limits(grid, block) || bytes > ARGUMENT_BYTES) {
        stand_in_result(API(ErrorInvalidConfiguration));
        return;
    }
    launch queued = {.name = name,
                     .thread = thread,
                     .grid = grid,
                     .block = block,
                     .device = stand_in_device(),
                     .bytes = bytes};
    memcpy(queued.arguments, arguments, bytes);
    stand_in_enqueue(stream, name, run_grid, &queued, offsetof(launch, arguments) + bytes);
}

// A kernel's own constants lie among the host's, so it may read those too.
static bool is_constant(const void *address, size_t bytes) {
    return lies_within(address, bytes, kernel->arguments, kernel->bytes) ||
           lies_within(address, bytes, &stand_in_index, sizeof stand_in_index) ||
           lies_within(address, bytes, __executable_start,
                       (size_t)(__data_start - __executable_start));
}

// What is wrong with the running thread's access, or NULL.
static const char *fault_of(const void *address, size_t bytes, bool stores) {
    if (lies_within(address, bytes, running->stack, STACK_BYTES) ||
        lies_within(address, bytes, __start_stand_in_shared, shared_bytes()) ||
        (!stores && is_constant(address, bytes)))
        return NULL;
    const region *r = stand_in_region_at(address);
    if (!r || !lies_within(address, bytes, r->start, r->bytes))
        return "memory that is neither the device's nor pinned";
    if (r->kind == ON_DEVICE && r->device != kernel->device)
        return "another device's memory";
    return NULL;
}

static void log_access(const void *address, size_t bytes, bool stores) {
    if (!stand_in_region_at(address))
        return;
    if (stores || bytes != sizeof(double))
        stand_in_log("%s %p %zu", stores ? "write" : "read", address, bytes);
    else
        stand_in_log("read %p %zu %.17g", address, bytes, *(const double *)address);
}

static void check_access(const void *address, size_t bytes, bool stores, size_t alignment) {
    if (!running)
        return;
    const char *fault = (uintptr_t)address & (alignment - 1) ? "a misaligned address"
                                                             : fault_of(address, bytes, stores);
    if (!fault && stand_in_is_logging())
        log_access(address, bytes, stores);
    if (!fault)
        return;
    stand_in_break(API(ErrorIllegalAddress), "thread %u of block %u of %s %s %s", threadIdx.x,
                   blockIdx.x, kernel->name, stores ? "wrote to" : "read from", fault);
    _longjmp(scheduler, 1); // no kernel will ever run again
}

// The calls that -fsanitize=kernel-address puts before each access.
#define CHECKS_OF(size, alignment)                                                                 \
    void __asan_load##size##_noabort(void *address) {                                              \
        check_access(address, size, false, alignment);                                             \
    }                                                                                              \
    void __asan_store##size##_noabort(void *address) {                                             \
        check_access(address, size, true, alignment);                                              \
    }

CHECKS_OF(1, 1)
CHECKS_OF(2, 2)
CHECKS_OF(4, 4)
CHECKS_OF(8, 8)
CHECKS_OF(16, 8)

void __asan_loadN_noabort(void *address, ptrdiff_t bytes) {
    check_access(address, (size_t)bytes, false, 1);
}

void __asan_storeN_noabort(void *address, ptrdiff_t bytes) {
    check_access(address, (size_t)bytes, true, 1);
}

void __asan_handle_no_return(void) {
}

// And those round the constructors of static variables, in C++.
void __asan_before_dynamic_init(const char *file) {
    (void)file;
}

void __asan_after_dynamic_init(void) {
}
