// The memory probe: every rank tests a share of its host's memory, and then of its device's.
#include "verify/diagnose/probes.h"
#include "verify/diagnose/sweep.h"

#include "memory/fault.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FIRST_BLOCK = 1 << 20 };

static const double DEFAULT_FILL = 0.75; // if the budget has time for that much
static const double MOST_OF_FREE = 0.9;
static const double GPU_RUNTIME = 1 << 30; // bytes that it may take for each process

typedef struct {
    double bytes, share, bytes_per_second;
    int64_t wrong_words;
    hc_wrong_bit first, injected; // the address of `injected` is 0 without that fault
    uint64_t physical;            // the address of `first` in the host's memory, or 0
    bool cut_short;               // diagnose.fill asked for more than was free
} record;

// A rank's part of a memory.
typedef struct {
    double bytes, free;
} allowance;

static double available_bytes(void) {
    double kibibytes = INFINITY;
    FILE *file = fopen("/proc/meminfo", "r");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, "MemAvailable:", strlen("MemAvailable:")) == 0)
            kibibytes = strtod(line + strlen("MemAvailable:"), NULL);
    if (file)
        fclose(file);
    return 1024 * kibibytes;
}

// Containers with names of their own may share one machine's memory. Collective.
static allowance host_allowance(const hc_diagnosis *d) {
    MPI_Comm machine = hc_split(MPI_COMM_WORLD, (int)(d->census->own.boot_id >> 33));
    const double bytes = hc_node_memory() / hc_size_of(machine);
    struct rusage used; // counts against the job's limit
    getrusage(RUSAGE_SELF, &used);
    const double free =
        fmin(bytes - 1024.0 * (double)used.ru_maxrss, available_bytes() / hc_size_of(machine));
    hc_comm_free(&machine);
    hc_barrier(MPI_COMM_WORLD); // so that no rank has taken memory before all have looked
    return (allowance){bytes, free};
}

// Linux tells this only to root.
static uint64_t physical_address(uint64_t address) {
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t entry = 0;
    const int file = open("/proc/self/pagemap", O_RDONLY);
    if (file < 0)
        return 0;
    const bool read = pread(file, &entry, sizeof entry, (off_t)(address / page * sizeof entry)) > 0;
    close(file);
    const uint64_t frame = entry & ((1ULL << 55) - 1);
    return read && entry >> 63 && frame > 0 ? frame * page + address % page : 0;
}

// A pattern takes a write and a read, and a write may cost as much as two reads. Collective, so
// that no rank waits long for another.
static void take_memory(hc_sweep *sweep, double wanted, double seconds) {
    const double start = hc_now();
    for (bool more = true; hc_worst(more) > 0;) {
        const double block = fmin(fmax((double)sweep->bytes / 2, FIRST_BLOCK), HC_LARGEST_BLOCK);
        if (more)
            hc_sweep_grow(sweep, (size_t)fmax(1, fmin(block, wanted - (double)sweep->bytes)));
        const double foreseen = hc_now() - start + 3 * HC_PATTERNS * sweep->seconds_to_read;
        more =
            (double)sweep->bytes < wanted && 1.5 * foreseen < seconds && !hc_stop_was_signalled();
    }
}

// The test has a device of its own, whose arenas give all back at its end.
static record test(const hc_diagnosis *d, hc_backend backend, allowance memory, double seconds) {
    const double fill = d->settings->fill;
    hc_device_settings settings = d->device->settings;
    settings.backend = backend;
    settings.poison = false;
    settings.arena[HC_SPACE_HOST] = settings.arena[HC_SPACE_DEVICE] =
        (hc_arena_settings){.release = INT64_MAX};
    hc_error error;
    hc_sweep sweep = {hc_device_open(&settings, &error),
                      hc_fault_is(HC_FAULT_STUCK_BIT) && backend == d->device->settings.backend,
                      d->seed};
    if (!sweep.device)
        hc_fatal(error.status, "%s", error.text);
    const double wanted = (fill > 0 ? fill : DEFAULT_FILL) * memory.bytes;
    take_memory(&sweep, fmin(wanted, MOST_OF_FREE * memory.free), fill > 0 ? INFINITY : seconds);
    for (int pattern = 0; pattern < HC_PATTERNS; pattern++) {
        hc_barrier(MPI_COMM_WORLD);
        hc_sweep_test(&sweep, pattern);
    }
    const bool bad_host = backend == HC_BACKEND_CPU && sweep.wrong_words > 0;
    const record own = {.bytes = (double)sweep.bytes,
                        .share = (double)sweep.bytes / memory.bytes,
                        .bytes_per_second = sweep.moved / sweep.seconds,
                        .wrong_words = sweep.wrong_words,
                        .first = sweep.first,
                        .injected = sweep.injects ? hc_sweep_stuck_bit(&sweep) : (hc_wrong_bit){0},
                        .physical = bad_host ? physical_address(sweep.first.address) : 0,
                        .cut_short = fill > 0 && wanted > MOST_OF_FREE * memory.free};
    hc_sweep_destroy(&sweep);
    hc_device_close(sweep.device);
    return own;
}

static json_t *describe_bit(hc_wrong_bit bit) {
    return json_pack("{so si si}", "address",
                     json_sprintf("0x%llx", (unsigned long long)bit.address), "bit", bit.bit,
                     "value", bit.value);
}

static void accuse(hc_diagnosis *d, int rank, const char *space, const record *r) {
    char physical[48] = "";
    if (r->physical)
        snprintf(physical, sizeof physical, " (physical 0x%llx)", (unsigned long long)r->physical);
    hc_suspect(d, rank, -1, "replace the memory module or the GPU",
               "bad %s memory: bit %d at address 0x%llx%s read as %d; %lld wrong word%s in %d "
               "patterns over %s, where none may be",
               space, r->first.bit, (unsigned long long)r->first.address, physical, r->first.value,
               (long long)r->wrong_words, r->wrong_words == 1 ? "" : "s", HC_PATTERNS,
               hc_bytes_text(r->bytes).text);
    hc_drain(d, rank);
}

static void judge(hc_diagnosis *d, const char *space, const record *all) {
    double *rates = hc_allocate((size_t)d->ranks, sizeof *rates), bytes = INFINITY,
           share = INFINITY;
    json_t *figures = json_object();
    bool cut_short = false;
    for (int rank = 0; rank < d->ranks; rank++) {
        const record *r = &all[rank];
        hc_json_append(
            figures, "ranks", "{si sI so sI so* so*}", "rank", rank, "bytes", (json_int_t)r->bytes,
            "bytes_per_second", hc_json_number(r->bytes_per_second), "wrong_words",
            (json_int_t)r->wrong_words, "wrong", r->wrong_words ? describe_bit(r->first) : NULL,
            "injected", r->injected.address ? describe_bit(r->injected) : NULL);
        if (r->wrong_words > 0)
            accuse(d, rank, space, r);
        rates[rank] = r->bytes_per_second;
        bytes = fmin(bytes, r->bytes);
        share = fmin(share, r->share);
        cut_short |= r->cut_short;
    }
    hc_json_add(figures, "{sI sf so}", "bytes", (json_int_t)bytes, "share", share,
                "bytes_per_second", hc_json_number(hc_quantile(rates, d->ranks, 0.5)));
    json_object_set_new(d->figures, space, figures);
    free(rates);
    if (cut_short)
        hc_advise(d, "Only %.0f%% of the %s memory was tested, since no more was safe to take.",
                  100 * share, space);
}

const char *hc_probe_memory(hc_diagnosis *d) {
    const hc_backend backend = d->device->settings.backend;
    const int spaces = hc_worst(backend != HC_BACKEND_CPU) > 0 ? 2 : 1;
    const double of_gpu = hc_job_rank_memory(&d->patch).bytes;
    const size_t held = hc_arena_usage_of(hc_device_arena(d->device, HC_SPACE_DEVICE)).held;
    json_t *errors = hc_health_before(d, HC_MEMORIES);
    for (int on_device = 0; on_device < spaces; on_device++) {
        allowance memory = host_allowance(d); // which also holds an imitated device's
        if (on_device && hc_device_is_real_gpu(d->device))
            memory = (allowance){of_gpu, of_gpu - GPU_RUNTIME - (double)held};
        const record own =
            test(d, on_device ? backend : HC_BACKEND_CPU, memory, d->seconds / spaces);
        record *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
        if (all)
            judge(d, on_device ? "device" : "host", all);
        free(all);
    }
    hc_health_after(d, HC_MEMORIES, errors);
    return NULL;
}
