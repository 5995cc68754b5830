// Starts MPI for the cases of a test program.
#pragma once

// A wait then gives up after a minute. A failure to start is fatal.
void hc_test_world_start(void);
