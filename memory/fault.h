// The switch for deliberate faults, which prove that each check can fail.
#pragma once

#include <stdbool.h>

typedef enum {
    HC_FAULT_NONE,
    HC_FAULT_HALO_SWAP,   // two halo values change places
    HC_FAULT_HALO_CORNER, // the corners are not filled
    HC_FAULT_HALO_STALE,  // the halos keep their old values
    HC_FAULT_BIT_FLIP,    // the last bit of one cell changes, once
    HC_FAULT_LEAK,        // heat vanishes
    HC_FAULT_NAN,         // one cell becomes NaN
    HC_FAULT_SKIP_SYNC,   // a send does not wait for its pack kernel
    HC_FAULT_LOCAL_WRAP,  // a rank fills its halos from itself
    HC_FAULT_HANG,        // a rank stops answering
    HC_FAULT_SLOW_RANK,   // a rank takes longer over its kernels
    HC_FAULT_STUCK_BIT,   // one bit of the memory under test keeps one value
    HC_FAULT_JITTER,      // a rank stalls briefly, and often
    HC_FAULT_COUNT
} hc_fault;

// The values of the key verify.inject, in the order above, then NULL.
extern const char *const hc_fault_names[HC_FAULT_COUNT + 1];

// Gives this process one fault, or none.
void hc_fault_set(hc_fault fault);

bool hc_fault_is(hc_fault fault);

// The factor of slow_rank, which is 2 until this is called.
void hc_fault_set_slowdown(double factor);

// Follows work that began at `start`, by hc_now, and waits until it has taken that factor as long.
void hc_inject_slowdown(double start);

// Call this often, from one thread at a time. With the fault jitter, it stalls when that is due.
void hc_inject_jitter(void);
