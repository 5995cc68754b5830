// Runs code that should end the process, and tells how it ended.
#pragma once

#include "memory/error.h"

// Runs `body` in a child process. The status is that of hc_fatal, with its message; 0 if `body`
// returned; or 128 plus the signal that killed it.
hc_error hc_outcome_of(void (*body)(void));
