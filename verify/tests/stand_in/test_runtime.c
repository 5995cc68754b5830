// The stand-in keeps the rules that the vendors' documents give, and punishes their breach.
#include "verify/tests/stand_in/launch.h"
#include "verify/tests/stand_in/runtime.h"
#include "verify/tests/support/fatal.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, API(Success))
#define INVALID_HANDLE API_EITHER(ErrorInvalidResourceHandle, ErrorInvalidHandle)

enum { COUNT = 8, BYTES = COUNT * sizeof(int), DEVICE_BYTES = 4096 };

static API(Stream_t) stream, other;
static API(Event_t) event;
static int *on_device, *pinned, pageable[COUNT];

static int set_up(void **state) {
    (void)state;
    return API(StreamCreateWithPriority)(&stream, API(StreamNonBlocking), 0) ||
           API(StreamCreateWithPriority)(&other, API(StreamNonBlocking), -1) ||
           API(EventCreateWithFlags)(&event, API(EventDisableTiming)) ||
           API(Malloc)((void **)&on_device, BYTES) ||
           API_EITHER(HostAlloc, HostMalloc)((void **)&pinned, BYTES, 0);
}

// Thread n leaves the number of the thread at the other end of its block.
static void mirror(const void *arguments) {
    __shared__ int number[1024];
    int *out = *(int *const *)arguments;
    number[threadIdx.x] = (int)threadIdx.x;
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = number[blockDim.x - 1 - threadIdx.x];
}

static void launch_mirror(void *out, unsigned blocks, unsigned threads) {
    stand_in_launch("mirror", mirror, (dim3){blocks, 1, 1}, (dim3){threads, 1, 1}, stream, &out,
                    sizeof out);
}

static void work_waits_for_the_host_and_streams_for_events(void **state) {
    (void)state;
    memset(pinned, 0, BYTES);
    launch_mirror(on_device, 2, COUNT / 2);
    OK(API(MemcpyAsync)(pinned, on_device, BYTES, API(MemcpyDeviceToHost), other));
    assert_int_equal(pinned[0], 0);
    OK(API(StreamSynchronize)(other));
    assert_int_equal(pinned[0], -1); // the kernel has not run, and new memory is not cleared

    OK(API(EventRecord)(event, stream));
    assert_int_equal(API(EventQuery)(event), API(ErrorNotReady));
    assert_int_equal(API(GetLastError)(), API_IS_HIP ? API(ErrorNotReady) : API(Success));
    OK(API(StreamWaitEvent)(other, event, 0));
    OK(API(MemcpyAsync)(pinned, on_device, BYTES, API(MemcpyDefault), other));
    OK(API(StreamSynchronize)(other));
    assert_memory_equal(pinned, ((int[]){3, 2, 1, 0, 3, 2, 1, 0}), BYTES);
    OK(API(EventQuery)(event));
}

static void the_eager_schedule_runs_work_at_once(void **state) {
    (void)state;
    setenv("STAND_IN_SCHEDULE", "eager", 1);
    launch_mirror(pinned, 1, COUNT);
    unsetenv("STAND_IN_SCHEDULE");
    assert_int_equal(pinned[0], COUNT - 1);
}

static void a_kernel_reaches_registered_memory(void **state) {
    (void)state;
    OK(API(HostRegister)(pageable, BYTES, 0));
    assert_int_equal(API(HostRegister)(pageable + 1, 4, 0), API(ErrorHostMemoryAlreadyRegistered));
    launch_mirror(pageable, 1, COUNT);
    OK(API(StreamSynchronize)(stream));
    assert_int_equal(pageable[0], COUNT - 1);
    OK(API(HostUnregister)(pageable));
    assert_int_equal(API(HostUnregister)(pageable), API(ErrorHostMemoryNotRegistered));
}

static void launch_limits_hold(void **state) {
    (void)state;
    static const char arguments[4097];
    const dim3 one = {1, 1, 1};
    const struct {
        dim3 grid, block;
        size_t bytes;
    } wrong[] = {{{0, 1, 1}, one},
                 {{1U << 31, 1, 1}, {2, 1, 1}},
                 {{1, 65536, 1}, one},
                 {{1, 1, 65536}, one},
                 {one, {0, 1, 1}},
                 {one, {1025, 1, 1}},
                 {one, {32, 33, 1}},
                 {one, {1, 1, 65}},
                 {one, one, sizeof arguments}};
    API(GetLastError)();
    for (size_t n = 0; n < sizeof wrong / sizeof *wrong; n++) {
        stand_in_launch("none", NULL, wrong[n].grid, wrong[n].block, stream, arguments,
                        wrong[n].bytes);
        assert_int_equal(API(GetLastError)(), API(ErrorInvalidConfiguration));
        OK(API(GetLastError)());
    }
    OK(API(StreamSynchronize)(stream));
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    const API(Error_t)
        results[] = {API(MemcpyAsync)(on_device, pinned, BYTES, API(MemcpyDeviceToHost), stream),
                     API(MemcpyAsync)(on_device + 1, pinned, BYTES, API(MemcpyDefault), stream),
                     API(MemcpyAsync)(on_device + 1, on_device, 8, API(MemcpyDefault), stream),
                     API(MemsetAsync)(pageable, 0, BYTES, stream),
                     API(Free)(pinned),
                     API(Free)(on_device + 1),
                     API_EITHER(FreeHost, HostFree)(on_device)};
    for (size_t n = 0; n < sizeof results / sizeof *results; n++)
        assert_int_equal(results[n], API(ErrorInvalidValue));
    API(Stream_t) gone;
    OK(API(StreamCreateWithPriority)(&gone, 0, 0));
    OK(API(StreamDestroy)(gone));
    assert_int_equal(API(StreamSynchronize)(gone), INVALID_HANDLE);
}

static void each_device_has_its_own_memory_and_streams(void **state) {
    (void)state;
    void *all;
    assert_int_equal(API(Malloc)(&all, DEVICE_BYTES),
                     API_EITHER(ErrorMemoryAllocation, ErrorOutOfMemory));
    assert_int_equal(API(SetDevice)(2), API(ErrorInvalidDevice));
    OK(API(SetDevice)(1));
    OK(API(Malloc)(&all, DEVICE_BYTES));
    assert_int_equal(API(MemsetAsync)(all, 0, 1, stream), INVALID_HANDLE);
    OK(API(Free)(all));
    OK(API(SetDevice)(0));
}

// The rest end their process, or leave its device broken.

static void wait_and_exit(void) {
    const bool failed = API(StreamSynchronize)(stream) == API(ErrorIllegalAddress);
    API(GetLastError)();
    _Exit(failed && API(Free)(NULL) == API(ErrorIllegalAddress)); // the error lasts
}

static void write_pageable_memory(void) {
    launch_mirror(pageable, 1, COUNT);
    wait_and_exit();
}

static void write_past_the_end(void) {
    launch_mirror(on_device, 1, COUNT + 1);
    wait_and_exit();
}

static void write_askew(void) {
    launch_mirror((char *)on_device + 2, 1, 1);
    wait_and_exit();
}

static void write_to_another_device(void) {
    void *far;
    API(SetDevice)(1);
    API(Malloc)(&far, BYTES);
    API(SetDevice)(0);
    launch_mirror(far, 1, COUNT);
    wait_and_exit();
}

static void free_during_a_copy(void) {
    API(MemcpyAsync)(pinned, on_device, BYTES, API(MemcpyDefault), stream);
    API(Free)(on_device);
    wait_and_exit();
}

static void touch(void *memory) {
    API(Malloc)(&memory, 1); // which puts back the handler that the fork took away
    *(volatile char *)memory = 1;
}

static void touch_from_the_host(void) {
    touch(NULL);
}

static void call_from_a_host_function(void) {
    API(LaunchHostFunc)(stream, touch, NULL);
    wait_and_exit();
}

static void diverge(const void *arguments) {
    (void)arguments;
    if (threadIdx.x == 1)
        __syncthreads();
}

static void miss_a_barrier(void) {
    stand_in_launch("diverge", diverge, (dim3){1, 1, 1}, (dim3){2, 1, 1}, stream, "", 0);
    wait_and_exit();
}

static void record_twice(void) {
    launch_mirror(on_device, 1, COUNT);
    API(EventRecord)(event, stream);
    API(EventRecord)(event, stream);
}

static void each_breach_is_named(void **state) {
    (void)state;
    const struct {
        void (*body)(void);
        int status;
        const char *text;
    } cases[] = {
        {write_pageable_memory, 1, "of mirror wrote to memory that is neither"},
        {write_past_the_end, 1, "thread 8 of block 0"},
        {write_askew, 1, "misaligned"},
        {write_to_another_device, 1, "another device's memory"},
        {free_during_a_copy, 1, "freed while a copy was queued"},
        {touch_from_the_host, 128 + SIGSEGV, "host code touched device memory"},
        {call_from_a_host_function, HC_EXIT_SYSTEM, "may not call the runtime"},
        {miss_a_barrier, HC_EXIT_SYSTEM, "different barriers"},
        {record_twice, API_IS_HIP ? HC_EXIT_SYSTEM : 0, API_IS_HIP ? "pending event" : ""},
    };
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        const hc_error outcome = hc_outcome_of(cases[n].body);
        assert_int_equal(outcome.status, cases[n].status);
        assert_non_null(strstr(outcome.text, cases[n].text));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_waits_for_the_host_and_streams_for_events),
        cmocka_unit_test(the_eager_schedule_runs_work_at_once),
        cmocka_unit_test(a_kernel_reaches_registered_memory),
        cmocka_unit_test(launch_limits_hold),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(each_device_has_its_own_memory_and_streams),
        cmocka_unit_test(each_breach_is_named)};
    setenv("STAND_IN_DEVICES", "2", 1);
    setenv("STAND_IN_MEMORY", "4096", 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("ROCR_VISIBLE_DEVICES");
    return cmocka_run_group_tests(tests, set_up, NULL);
}
