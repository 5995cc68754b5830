// A libFuzzer target for the deck and argument parser. docs/developing.md says how to run it.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Each byte 0x01 in the input starts an argument; what comes before the first is the deck. Aborts
// if the parser breaks its contract. Returns 0.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

extern int fuzz_inputs_accepted;
