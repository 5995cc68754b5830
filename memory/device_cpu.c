// The CPU as a device: its memory is the host's, and its work is done before each call returns.
// The other back ends take from here their host memory and the watch on their waits.
#include "memory/backend.h"
#include "memory/timer.h"

#include <string.h>
#include <sys/mman.h>

// Touching one byte of a huge page takes memory for all of it, so small hunks use small pages.
static const size_t huge_page_threshold = (size_t)16 << 20;

static void (*watch_begin)(const char *what);
static void (*watch_end)(void);

void hc_device_watch_with(void (*begin)(const char *what), void (*end)(void)) {
    watch_begin = begin;
    watch_end = end;
}

void hc_driver_wait_begin(void) {
    if (watch_begin)
        watch_begin("a wait for the device");
}

void hc_driver_wait_end(void) {
    if (watch_end)
        watch_end();
}

void *hc_host_take(void *context, size_t bytes) {
    (void)context;
    void *hunk = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (hunk == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= huge_page_threshold)
        madvise(hunk, bytes, MADV_HUGEPAGE); // if this fails, small pages are used
#endif
    return hunk;
}

void hc_host_give_back(void *context, void *hunk, size_t bytes) {
    (void)context;
    munmap(hunk, bytes);
}

static bool open_cpu(hc_device *device, hc_error *error) {
    (void)error;
    snprintf(device->name, sizeof device->name, "CPU");
    return true;
}

static void copy(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes) {
    (void)device, (void)stream;
    memcpy(to, from, bytes);
}

static void fill(hc_device *device, hc_stream stream, void *block, int byte, size_t bytes) {
    (void)device, (void)stream;
    memset(block, byte, bytes);
}

static void note_time(hc_device *device, hc_stream stream, double *when) {
    (void)device, (void)stream;
    *when = hc_now();
}

const hc_driver hc_cpu_driver = {.open = open_cpu,
                                 .device_memory = {hc_host_take, hc_host_give_back},
                                 .pinned_memory = {hc_host_take, hc_host_give_back},
                                 .copy = copy,
                                 .fill = fill,
                                 .note_time = note_time};
