// Maps the emulated device's hunks, guards them, and explains a fault on one.
#include "memory/arena.h"
#include "memory/emulated.h"
#include "memory/error.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct mapping {
    char *public_address, *second_address;
    size_t bytes;
    void (*explain)(void);
    struct mapping *next;
} mapping;

static mapping *mappings; // of all open devices, since the fault handler belongs to the process
static struct sigaction earlier_handler;

// A protection key opens and closes all hunks with one instruction, whereas mprotect is a system
// call that visits every page. The key is -1 on a machine without protection keys.
static int key = -1;

static mapping *mapping_at(const void *address) {
    mapping *found = mappings;
    while (found && (uintptr_t)address - (uintptr_t)found->public_address >= found->bytes)
        found = found->next;
    return found;
}

static void explain_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    const bool sent = info->si_code <= 0;
    if (!sent && mapping_at(info->si_addr))
        mapping_at(info->si_addr)->explain();
    sigaction(number, &earlier_handler, NULL); // the faulting instruction now runs again
    if (sent)
        raise(number);
}

// This runs for each hunk, because MPI and the crash report install their handlers after the
// device.
static void catch_faults(void) {
    struct sigaction ours = {.sa_sigaction = explain_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction found;
    sigemptyset(&ours.sa_mask);
    if (sigaction(SIGSEGV, &ours, &found) == 0 && found.sa_sigaction != explain_fault)
        earlier_handler = found;
}

static void check(int result) {
    if (result != 0)
        hc_fatal(HC_EXIT_SYSTEM, "the system refused to guard the emulated device's memory");
}

void *hc_guarded_map(size_t bytes, void (*explain)(void)) {
    char *second = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (second == MAP_FAILED)
        return NULL;
    char *public_address = mremap(second, 0, bytes, MREMAP_MAYMOVE); // from size 0: a second view
    if (public_address == MAP_FAILED) {
        munmap(second, bytes);
        return NULL;
    }
    if (!mappings && key < 0)
        key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    check(key >= 0 ? pkey_mprotect(public_address, bytes, PROT_READ | PROT_WRITE, key)
                   : mprotect(public_address, bytes, PROT_NONE));
    mapping *added = hc_allocate(1, sizeof *added);
    *added = (mapping){public_address, second, bytes, explain, mappings};
    mappings = added;
    catch_faults();
    return public_address;
}

void hc_guarded_unmap(void *hunk) {
    mapping **link = &mappings;
    while ((*link)->public_address != hunk)
        link = &(*link)->next;
    mapping *removed = *link;
    *link = removed->next;
    munmap(removed->public_address, removed->bytes);
    munmap(removed->second_address, removed->bytes);
    free(removed);
}

void hc_guarded_set_access(bool open) {
    if (key >= 0)
        check(pkey_set(key, open ? 0 : PKEY_DISABLE_ACCESS));
    else
        for (const mapping *m = mappings; m; m = m->next)
            check(mprotect(m->public_address, m->bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE));
}

void *hc_guarded_second_address(void *address) {
    const mapping *found = mapping_at(address);
    return found ? found->second_address + ((char *)address - found->public_address) : address;
}
