// The stand-in's log, which STAND_IN_LOG turns on. docs/stand-in.md lists its lines.
#pragma once

#include "memory/error.h"

bool stand_in_is_logging(void);
void stand_in_log(const char *format, ...) HC_PRINTF(1, 2);
